"""Finding the move in a language model's reply. What is ambiguous is refused, never guessed."""

import functools
import re
from collections.abc import Collection
from typing import NamedTuple

from meeplezoo.core.errors import shown

_MOST_CHARACTERS = 20_000  # Of the end of a reply, where its answer is.
_LABEL = re.compile(
    r"""\b(?:move|answer|action|choice|decision)[*_`"' ]{0,5}(?::|=|\bis\b)|<(?:answer|move)>"""
    r"|\\boxed\{(?:\\text\{)?"
)
_CHOOSING = re.compile(
    r"\b(?:i|i['’]ll|i['’]d|i will|i would|let['’]s)\s(?:choose|pick|select|play|go with)\b"
)
_EMPHASIS = re.compile(
    r"\*+([^*\n]+)\*|`+([^`\n]+)`|[\"“]([^\"”\n]+)[\"”]|(?<!\w)['‘]([^\n]+?)['’](?!\w)"
)
_BULLET = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+")
_NEGATIONS = frozenset(("not", "dont", "wont", "cant", "cannot", "never", "avoid", "than", "of"))
_ARTICLE = "the"

Words = tuple[str, ...]


class UnreadableReplyError(Exception):
    """Its message is the reason, in words for the model."""


class _Mention(NamedTuple):
    action: int
    start: int
    stop: int


class ReplyReader:
    def __init__(self, actions: tuple[str, ...]) -> None:
        self._actions = actions
        self._word, self._ignored = re.compile(r"[^\W_]+"), _ARTICLE
        spellings = {self._words(action) for action in actions}
        if () in spellings or len(spellings) < len(actions):  # Such as "+1" and "-1".
            self._ignored = ""
            signs = "".join(sorted(set(re.findall(r"[^\w\s]", "".join(actions)))))
            self._word = re.compile(rf"\w+|[{re.escape(signs)}]" if signs else r"\w+")
        self._numbers = {self._words(action): number for number, action in enumerate(actions)}
        self._longest = max(map(len, self._numbers))

    def read(self, reply: str, legal: Collection[int]) -> int:
        """The plainer the way in which a move is named, the more it counts."""
        text = reply[-_MOST_CHARACTERS:].lower().rpartition("</think>")[2]
        text = text.partition("<think>")[0].strip()
        action = self._numbers.get(self._words(text))
        for find in (self._labelled, self._on_its_own_line, self._chosen, self._emphasised):
            if action is None:
                action = find(text)
        if action is None:
            action = self._in_prose(text, legal)
        if action not in legal:
            raise UnreadableReplyError(f"{shown(self._actions[action])} is not a legal move now")
        return action

    def _labelled(self, text: str) -> int | None:
        """As in "Move: pay". The last label counts, since a model may change its mind."""
        labels = list(_LABEL.finditer(text))
        if not labels:
            return None
        line, _, later = text[labels[-1].end() :].lstrip("*_`: \n").partition("\n")
        words = self._words(line)
        mentions = self._mentions(words)
        if mentions and mentions[0].start == 0:
            return self._unless_hedged(mentions[0], words)
        if not mentions and not later and labels[-1][0].endswith(":"):
            raise UnreadableReplyError("it names no legal move")
        return None

    def _on_its_own_line(self, text: str) -> int | None:
        """The items of a list are only candidates, unless the reply is nothing else."""
        lines = [line for line in text.splitlines() if not _BULLET.match(line)]
        return self._only(lines or [_BULLET.sub("", line, 1) for line in text.splitlines()])

    def _chosen(self, text: str) -> int | None:
        """As in "I choose pay". The verb may be a move's own first word, as in "play lira card"."""
        for verb in reversed(list(_CHOOSING.finditer(text))):
            words = self._words(text[verb.start() :].partition("\n")[0])
            after_verb = len(self._words(verb[0]))
            mentions = self._mentions(words)
            if mentions and mentions[0].start <= after_verb + 1:
                return self._unless_hedged(mentions[0], words)
        return None

    def _emphasised(self, text: str) -> int | None:
        return self._only(["".join(groups) for groups in _EMPHASIS.findall(text)])

    def _in_prose(self, text: str, legal: Collection[int]) -> int:
        words = self._words(text)
        mentions = self._mentions(words)
        # A move of one word, such as "pay" or "b2", may be an ordinary word too.
        mentions = [m for m in mentions if m.action in legal or m.stop - m.start > 1] or mentions
        mentions = [m for m in mentions if m.start == 0 or words[m.start - 1] not in _NEGATIONS]
        if not mentions:
            raise UnreadableReplyError("it names no legal move")
        first, last = mentions[0], mentions[-1]
        if all(mention.action == last.action for mention in mentions):
            return last.action
        # Reasoning ends in its conclusion. A list does not, nor does an answer with its reasons.
        between = set(words[mentions[-2].stop : last.start])
        is_list = between <= {"or", "and"} or all(word.isdigit() for word in between)
        if last.stop == len(words) and first.start > 0 and not is_list:
            return last.action
        raise UnreadableReplyError("it names more than one move")

    def _unless_hedged(self, mention: _Mention, words: Words) -> int:
        rest = words[mention.stop :]
        for other in self._mentions(rest)[:1]:
            if other.action != mention.action and rest[: other.start] in ((), ("or",)):
                raise UnreadableReplyError("it names more than one move")
        return mention.action

    def _only(self, pieces: list[str]) -> int | None:
        """The move that some of these pieces spell, if they spell no other."""
        found = {self._numbers.get(self._words(piece)) for piece in pieces} - {None}
        return found.pop() if len(found) == 1 else None

    def _mentions(self, words: Words) -> list[_Mention]:
        """Illegal moves count too, so that "take fabric tile" is never read as "take fabric"."""
        mentions, start = [], 0
        while start < len(words):
            stops = range(min(len(words), start + self._longest), start, -1)
            stop = next((stop for stop in stops if words[start:stop] in self._numbers), None)
            if stop is not None:
                mentions.append(_Mention(self._numbers[words[start:stop]], start, stop))
            start = stop or start + 1
        return mentions

    def _words(self, text: str) -> Words:
        words = self._word.findall(re.sub("['’]", "", text.lower()))
        return tuple(word for word in words if word != self._ignored)


@functools.cache
def reader_of(actions: tuple[str, ...]) -> ReplyReader:
    return ReplyReader(actions)
