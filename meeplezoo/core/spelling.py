"""The action that a person or a language model means by a text."""

import functools
from collections import defaultdict

from meeplezoo.core.contract import Rules


def actions_spelled(rules: Rules, text: str) -> tuple[int, ...]:
    """The action with exactly this text, or else all that differ from it only in case and spaces.

    So there are two only where the text cannot tell them apart, as "BXC4" for "bxc4" and "Bxc4".
    """
    for exact in (text, _spaced(text)):
        if exact in rules.action_numbers:
            return (rules.action_numbers[exact],)
    return tuple(_actions_by_plain_text(rules).get(plain_text(text), ()))


@functools.cache
def _actions_by_plain_text(rules: Rules) -> dict[str, list[int]]:
    actions = defaultdict(list)
    for number, text in enumerate(rules.actions):
        actions[plain_text(text)].append(number)
    return actions


def _spaced(text: str) -> str:
    return " ".join(text.split())


def plain_text(text: str) -> str:
    return _spaced(text).casefold().replace("’", "'")
