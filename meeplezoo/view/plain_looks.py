"""What stands in for the renderer of a game that has none: its text, and its actions' names."""

import textwrap

from meeplezoo.core.contract import Rules
from meeplezoo.core.looks import Choice, Looks
from meeplezoo.core.state import State
from meeplezoo.render import svg

_LETTERS_ON_A_LINE, _FONT_SIZE, _LETTER_WIDTH, _LINE_HEIGHT, _MARGIN = 100, 14, 8.5, 19, 14
_LEAST_WIDTH, _LEAST_LINES = 560, 10
_TOP = 44  # A review's banner covers this much.


def looks_of(rules: Rules) -> Looks:
    return rules.looks or Looks(
        draw=lambda state, viewer: _as_picture(rules, state, viewer, _LEAST_WIDTH),
        choice=lambda game, action: Choice(rules.actions[action]),
        consequences=lambda before, action, after: [],
        score_unit="score",
        draw_narrow=lambda state, viewer: _as_picture(rules, state, viewer, svg.NARROW),
    )


def _as_picture(rules: Rules, state: State, viewer: int | None, least_width: int) -> str:
    lines = [
        part
        for line in rules.as_text(state, viewer).splitlines()
        for part in textwrap.wrap(line, _LETTERS_ON_A_LINE) or [""]
    ]
    texts = [
        svg.text(_MARGIN, _TOP + _LINE_HEIGHT * row, line, _FONT_SIZE)
        for row, line in enumerate(lines, 1)
    ]
    typed = svg.element("g", "".join(texts), font_family="monospace", class_="typed")
    width = 2 * _MARGIN + round(_LETTER_WIDTH * max(map(len, lines), default=0))
    height = _TOP + _MARGIN + _LINE_HEIGHT * max(len(lines), _LEAST_LINES)
    return svg.picture(max(width, least_width), height, f"A position of {rules.name}", [typed])
