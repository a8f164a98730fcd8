from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meeplezoo import basilica_v0
from meeplezoo.core.errors import InputError
from meeplezoo.envs.basilica.rules import tiles
from meeplezoo.envs.basilica.rules.tiles import default_tiles, load_tiles

CLEAN = Path(tiles.__file__).with_name("tiles.csv").read_text()
ROWS = [line.split(",") for line in CLEAN.splitlines()]

SAVED_AS = {
    "semicolons": CLEAN.replace(",", ";").encode(),
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-le"),
    "byte-order mark and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "capitals": CLEAN.upper().encode(),
    "spaces": CLEAN.replace(",", " ,\u00a0").replace("/", " / ").encode(),
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n").encode(),
    "a title": ("Kacheln für Basilica,,,\n\n" + CLEAN).encode("cp1252"),
    "other order": "\n".join(",".join(row[::-1]) for row in ROWS).encode(),
    "TRUE": CLEAN.replace("yes", "TRUE").replace(",no,", ",FALSE,").encode(),
    "x": CLEAN.replace("yes", "x").replace(",no,", ",,").encode(),
    "quotes and notes": "\n".join('"' + '","'.join([*row, "a, b"]) + '"' for row in ROWS).encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_spreadsheet_gives_the_same_set(form, tmp_path):
    (tmp_path / "tiles.csv").write_bytes(SAVED_AS[form])
    assert load_tiles(tmp_path / "tiles.csv") == default_tiles()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (CLEAN.replace("yellow,no,move", "yelow,no,move"), "line 3: .*did you mean 'yellow'"),
        (CLEAN.replace("yellow,no,move", "yellow,maybe,move"), "line 3: crown must be yes or no"),
        (CLEAN.replace("yellow,no,move", "red/red,no,move"), "line 3: .*two different"),
        (CLEAN.replace("yellow,no,move", "yellow,no,"), "line 3: unknown order"),
        (CLEAN.replace("yellow,no,move", "yellow,blue,no,move"), "line 3: .*more cells"),
        (CLEAN.replace("paid", "paid,count"), "line 1: .*give each tile a row"),
        (CLEAN.replace("paid", "paid,order"), "two columns named 'order'"),
        (CLEAN.replace("crown", "king"), "no header"),
        ("\n".join(CLEAN.splitlines()[:4]), "7 to 96 tiles, and has 3"),
        (CLEAN + CLEAN.partition("\n")[2], "7 to 96 tiles"),
        (" " * 2_000_000, "larger than the limit"),
    ],
    ids=range(11),
)
def test_what_is_unclear_is_refused_with_its_line(text, complaint, tmp_path):
    (tmp_path / "tiles.csv").write_text(text)
    with pytest.raises(InputError, match=complaint):
        basilica_v0.env(tiles=tmp_path / "tiles.csv")


def test_a_position_carries_its_tile_set(tmp_path):
    (tmp_path / "tiles.csv").write_text("\n".join(CLEAN.splitlines()[:12]))
    position = basilica_v0.new_game(0, tiles=tmp_path / "tiles.csv").position()
    (tmp_path / "tiles.csv").unlink()
    assert len(basilica_v0.from_position(position).position()["deck"]) == 5


def test_a_position_cannot_name_a_file():
    position = basilica_v0.new_game(0).position() | {"tiles": tiles.__file__}
    with pytest.raises(InputError, match="tiles must list"):
        basilica_v0.from_position(position)


@given(st.integers(0, len(CLEAN)), st.integers(0, 900), st.binary(max_size=6))
def test_a_damaged_file_is_refused_or_plays_to_the_end(tmp_path, start, cut, junk):
    (tmp_path / "tiles.csv").write_bytes(
        CLEAN[:start].encode() + junk + CLEAN[start + cut :].encode()
    )
    try:
        batch = basilica_v0.batch(4, 0, tiles=tmp_path / "tiles.csv")
    except InputError:
        return
    batch.play_out()
    assert batch.is_over.all()
