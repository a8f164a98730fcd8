"""Reading the move that a language model gives as its answer. Nothing is guessed from prose.

Each pattern reads a stretch of the reply once, and a line loses at most `_MOST_LAYERS` of its
decoration, so the time is in step with the length.
"""

import re
from collections.abc import Collection, Iterator

from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import shown
from meeplezoo.core.spelling import actions_spelled

_THOUGHT = r"\w{0,20}(?:think|thought|reason|analy|scratch)\w{0,20}"
#: What may begin or end reasoning: a tag of any name, or one of the marks that some models use.
_MARK = re.compile(
    r"<(?P<tag>/?[a-z][\w:-]{0,40})(?:\s\w{1,40}=[^<>\n]{0,200})?>"
    rf"|\[(?P<bracket>/?{_THOUGHT})\]"
    r"|◁(?P<triangle>/?\w{1,40})▷"
    r"|<\|(?P<token>\w{1,40})\|?>"
    rf"|```(?P<fence>{_THOUGHT})",
    re.IGNORECASE,
)
_ANSWER_TAG = re.compile(r"<(answer|move)>\s*+(?:move:)?([^<]*+)</\1>", re.IGNORECASE)
_LABEL = re.compile(
    r"([*_`]{0,3})(?:my )?(?:final )?(?:move|answer)(?::\1|\1:)(?P<answer>.*)", re.IGNORECASE
)
_FENCE = re.compile(r"```\w*")
_LINE_START = re.compile(r"(?:#{1,6}|[>*•-]|\d{1,3}[.)]) ")
_PAIRS = ("**", "__", "``", '""', "''", "“”", "‘’", "«»", "<>", "[]")
_MOST_LAYERS = 12
_NO_ANSWER = 'it has no line of the form "Move: <the move>"'


class UnreadableReplyError(Exception):
    """Its message is the reason, in words for the model."""


def read_reply(rules: Rules, reply: str, legal: Collection[int]) -> int:
    """The move that is the whole reply, or the whole of its answer line, reasoning apart."""
    text = _ANSWER_TAG.sub(lambda tag: f"\nMove: {' '.join(tag[2].split())}\n", reply)
    lines = [line.strip() for line in _without_reasoning(rules, text).splitlines()]
    lines = [line for line in lines if line and not _FENCE.fullmatch(line)]
    if len(lines) == 1 and _spelled(rules, lines[0]):
        answers = lines
    else:
        answers = [answer for line in lines if (answer := _labelled(line)) is not None]
    if not answers:
        raise UnreadableReplyError(_NO_ANSWER)
    meant = {_whole_move(rules, answer) for answer in answers}
    if not _LINE_START.match(lines[-1]):  # The item of a list is no last word.
        meant.update(_spelled(rules, lines[-1]))
    if len(meant) > 1:
        raise UnreadableReplyError("it gives more than one move")
    (action,) = meant
    if action not in legal:
        raise UnreadableReplyError(f"{shown(rules.actions[action])} is not a legal move now")
    return action


def _without_reasoning(rules: Rules, reply: str) -> str:
    kept: list[str] = []
    at = 0
    while mark := _MARK.search(reply, at):
        kind, before, at = str(mark.lastgroup), reply[at : mark.start()], mark.end()
        name, line = mark[kind].lower(), before.rpartition("\n")[2].strip()
        if actions_spelled(rules, mark[0]) or (line and actions_spelled(rules, mark[kind])):
            kept += [before, mark[0]]  # As in "Move: <hold>".
        elif name.startswith(("/", "end_")):  # The prompt's template began this reasoning.
            kept = []
        elif end := re.compile(re.escape(_closing(kind, name)), re.IGNORECASE).search(reply, at):
            # A line that reasoning breaks into is not whole.
            kept += [before, "…\n" if line else "\n"]
            at = end.end()
        else:
            raise UnreadableReplyError(f"its {shown(mark[0])} is never closed")
    return "".join([*kept, reply[at:]])


def _closing(kind: str, name: str) -> str:
    return {
        "tag": f"</{name}>",
        "bracket": f"[/{name}]",
        "triangle": f"◁/{name}▷",
        "token": f"<|end_{name.removeprefix('begin_').removeprefix('start_')}|>",
        "fence": "```",
    }[kind]


def _layers(text: str) -> Iterator[str]:
    """The text, and what is left as each layer of quotes, Markdown or punctuation comes off."""
    for _ in range(_MOST_LAYERS):
        text = text.strip()
        yield text
        if len(text) > 2 and text[0] + text[-1] in _PAIRS:
            text = text[1:-1]
        elif text.endswith((".", "!")):
            text = text[:-1]
        elif start := _LINE_START.match(text):
            text = text[start.end() :]
        else:
            return


def _labelled(line: str) -> str | None:
    """What follows "Move:", if the line begins so."""
    if start := _LINE_START.match(line):  # First, so that the move keeps its own punctuation.
        line = line[start.end() :]
    labels = (_LABEL.fullmatch(layer) for layer in _layers(line))
    return next((label["answer"].strip() for label in labels if label), None)


def _spelled(rules: Rules, text: str) -> tuple[int, ...]:
    return next(filter(None, (actions_spelled(rules, layer) for layer in _layers(text))), ())


def _whole_move(rules: Rules, answer: str) -> int:
    actions = _spelled(rules, answer)
    if not actions:
        raise UnreadableReplyError(f"{shown(answer)} is not one whole move, as they are listed")
    if len(actions) > 1:
        names = " or ".join(shown(rules.actions[action]) for action in actions)
        raise UnreadableReplyError(f"{shown(answer)} may be {names}, so keep the letter case")
    return actions[0]
