import errno
import json
import os
import signal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meeplezoo.core.errors import InputError
from meeplezoo.core.records import Record
from meeplezoo.core.system.files import check_writable, read_json, write_whole
from tests.damage import damaged
from tests.playing import python
from tests.test_promises import STORED


def test_a_full_disk_leaves_the_last_good_file(tmp_path, monkeypatch):
    def no_space(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_whole(tmp_path / "file", "good")
    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(OSError, match=r"No space left.*file"):
        write_whole(tmp_path / "file", "newer")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": "good"}


def test_a_kill_during_a_write_leaves_the_last_good_file(tmp_path):
    write_whole(tmp_path / "file", "good")
    script = (
        "import os; from meeplezoo.core.system.files import write_whole;"
        "os.fsync = lambda _: os.kill(os.getpid(), 9); write_whole('file', 'newer')"
    )
    assert python("-c", script, cwd=tmp_path).returncode == -signal.SIGKILL
    assert (tmp_path / "file").read_text() == "good"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[" * 100_000, "nested too deeply"),
        (" " * 5_000_000, "larger than"),
        ("{", "not valid JSON"),
    ],
    ids=["deep", "large", "cut off"],
)
def test_limits(tmp_path, text, complaint):
    (tmp_path / "file.json").write_text(text)
    with pytest.raises(InputError, match=complaint):
        read_json(tmp_path / "file.json", "record")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_record_saved_by_a_windows_editor(tmp_path, encoding):
    (tmp_path / "game.json").write_text((STORED / "basilica-record.json").read_text(), encoding)
    assert Record.load(tmp_path / "game.json").final().is_over


@pytest.mark.parametrize("game", ["basilica", "istanbul"])
@given(data=st.data())
def test_a_damaged_record_is_refused_or_replays(game, data):
    fields = damaged(data, json.loads((STORED / f"{game}-record.json").read_text()))
    try:
        record = Record.from_json(fields)
    except InputError:
        return
    assert record.final().scores() == fields["scores"]


def test_a_link_and_a_pipe_are_written_through_and_a_mode_is_kept(tmp_path):
    private, link, pipe, long = (tmp_path / name for name in ("private", "link", "pipe", "n" * 255))
    private.touch(0o600)
    link.symlink_to(private)
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    check_writable(link, pipe, long)
    for path in (link, pipe, long):
        write_whole(path, "new")
    assert (link.is_symlink(), pipe.is_fifo(), private.stat().st_mode & 0o777) == (
        True,
        True,
        0o600,
    )
    assert (private.read_text(), os.read(reader, 9), long.read_text()) == ("new", b"new", "new")
    with pytest.raises(InputError, match="names it twice"):
        check_writable(link, private)
