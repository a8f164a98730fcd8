"""Rewrites the manual's tables of actions, observations and settings from the code.

python docs/tables.py
"""

import itertools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from meeplezoo.cli.train import default_in_words, meaning_of, settings_by_owner
from meeplezoo.core.entities import Entities
from meeplezoo.core.layout import Layout
from meeplezoo.core.registry import find_game

# Words that set an action apart from its neighbours with the same first word.
_MARKS = {"stop", "all", "tile", "for"}
_GENERATED = re.compile(r"(<!-- table: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return "".join(f"| {' | '.join(map(str, cells))} |\n" for cells in lines)


def actions_table(actions: Sequence[str]) -> str:
    def family(number: int) -> tuple[str, set[str]]:
        first, *rest = actions[number].split()
        return re.sub(r"^[a-z]\d+$", "cell", first), _MARKS & set(rest)

    rows = []
    for _, group in itertools.groupby(range(len(actions)), family):
        numbers = list(group)
        texts = [f"`{actions[number]}`" for number in numbers]
        span = "–".join(map(str, sorted({numbers[0], numbers[-1]})))
        shown = [*texts[:2], "…", texts[-1]] if len(texts) > 5 else texts
        rows.append((span, ", ".join(shown)))
    return markdown(("Number", "Text"), rows)


def fields_table(layout: Layout) -> str:
    rows = [
        (f"`{f.name}`", " × ".join(map(str, f.shape)), f"{f.low} to {f.high}", f.meaning)
        for f in layout.fields
    ]
    return markdown((f"Field ({layout.size:,} entries in all)", "Shape", "Range", "Meaning"), rows)


def entities_table(entities: Entities) -> str:
    rows = [
        (
            f"`{part}`, up to {entities.sets[part]}" if part in entities.sets else f"`{part}`",
            f"`{f.name}`" + (f" × {f.size}" if f.size > 1 else ""),
            f"{f.low} to {f.high}",
            f.meaning,
        )
        for part, columns in entities.columns.items()
        for f in columns.fields
    ]
    return markdown(("Field", "Columns", "Range", "Meaning"), rows)


def settings_table() -> str:
    rows = [
        (f"`{name}`", owner or "", default_in_words(name, owner, "`"), meaning_of(description))
        for name, owners in settings_by_owner().items()
        for owner, description in owners.items()
    ]
    return markdown(("Setting", "Only of", "Default", "Meaning"), rows)


def table(name: str) -> str:
    if name == "settings":
        return settings_table()
    game, part = name.split()
    rules = find_game(game)
    if part == "actions":
        return actions_table(rules.actions)
    if part == "entities":
        return entities_table(rules.entities)
    return fields_table(rules.observation if part == "observation" else rules.hints.layout)


def refreshed(page: str) -> str:
    return _GENERATED.sub(lambda found: found[1] + table(found[2]) + found[3], page)


if __name__ == "__main__":
    for path in Path(__file__).parent.rglob("*.md"):
        path.write_text(refreshed(path.read_text("utf-8")), "utf-8")
