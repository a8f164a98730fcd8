"""A language model as a player."""

from collections.abc import Callable, Sequence

import numpy as np

from meeplezoo.agents.analysis import Weighing
from meeplezoo.agents.base import Agent, require_legal
from meeplezoo.agents.decisions import Decisions, text_for_decider
from meeplezoo.agents.replies import UnreadableReplyError, read_reply
from meeplezoo.core.batch import Indices
from meeplezoo.core.errors import InputError, shown, whole_number
from meeplezoo.core.game import Game
from meeplezoo.core.game_names import bare_name
from meeplezoo.core.history import Move
from meeplezoo.core.state import NO_ACTION

# What never changes comes first, so that a model can cache it.
PROMPT = """\
You are playing the board game {game}.

{rules}

You are seat {seat}. The position:
{position}

The latest moves:
{history}

Your legal moves:
{moves}

Choose one of your legal moves. End your reply with a line of the form "Move: <the move>"."""
RETRY = """\
{prompt}

You replied: {reply}
That cannot be played: {reason}. Reply again. End with the line "Move: <the move>", \
with one of your legal moves exactly as it is listed."""
ANSWER = "Move: {}"
RECENT = 12

_MOST_RETRIES = 100
_REPLY_QUOTED = 300  # Characters, from its end.


class Prompter:
    def __init__(self, prompt: str, recent: int) -> None:
        fields = ("game", "rules", "seat", "position", "history", "moves")
        self._prompt = _checked_wording("prompt", prompt, fields)
        self.recent = whole_number("recent", recent, 0, 1_000_000)

    def __call__(self, game: Game, history: Sequence[Move]) -> str:
        latest = history[-self.recent :] if self.recent else ()
        return self._prompt.format(
            game=bare_name(game.rules.name).replace("_", " ").title(),
            rules=game.rules.summary,
            seat=str(game.player),
            position=text_for_decider(game),
            history="\n".join(map(str, latest)) or "(none)",
            moves="\n".join(game.describe(action) for action in game.legal_actions()),
        )


class TextAgent(Agent):
    """Puts each decision into words. A move that is forced is made without asking.

    :param ask: takes a list of prompts, and returns a list with a reply to each.
    :param prompt: the wording, with any of {game}, {rules}, {seat}, {position}, {history} and
        {moves}.
    :param retry: the wording after a reply that cannot be played, with any of {prompt}, {reply}
        and {reason}.
    :param retries: how often to ask again. After that, the answer is illegal.
    :param recent: how many of the latest moves a prompt holds.
    """

    _calls_user = True
    _skips_forced = True

    def __init__(
        self,
        ask: Callable[[list[str]], Sequence[str]],
        *,
        name: str | None = None,
        prompt: str = PROMPT,
        retry: str = RETRY,
        retries: int = 2,
        recent: int = RECENT,
    ) -> None:
        if not callable(ask):
            raise InputError(f"ask must be a function from prompts to replies, not {shown(ask)}")
        if name is not None:
            self.name = name
        self._ask, self._prompter = ask, Prompter(prompt, recent)
        self._retry = _checked_wording("retry", retry, ("prompt", "reply", "reason"))
        self._retries = whole_number("retries", retries, 0, _MOST_RETRIES)
        self.wants_history = recent > 0
        #: How many replies it has had, those to retries included.
        self.replies = 0
        #: How many of those were no legal move.
        self.illegal_replies = 0

    def act(self, decisions: Decisions) -> Indices:
        games = [decisions.batch.game(index) for index in decisions.games]
        legal = [game.legal_actions() for game in games]
        actions = np.array([each[0] if len(each) == 1 else NO_ACTION for each in legal], np.int64)
        histories = decisions.history or [()] * len(games)
        rows = np.flatnonzero(actions == NO_ACTION).tolist()
        first_prompts = {row: self._prompter(games[row], histories[row]) for row in rows}
        rules, prompts = decisions.batch.rules, first_prompts
        for _ in range(1 + self._retries):
            replies, prompts = self._replies_to(prompts), {}
            self._why_illegal = ""
            for row, reply in replies.items():
                try:
                    actions[row] = read_reply(rules, reply, legal[row])
                except UnreadableReplyError as reason:
                    self.illegal_replies += 1
                    prompts[row] = self._retry.format(
                        prompt=first_prompts[row], reply=_quoted(reply), reason=str(reason)
                    )
                    self._why_illegal = f"last replied {shown(reply)}, and {reason}"
            if not prompts:
                break
        return actions

    def weigh(self, decision: Decisions) -> Weighing:
        """A model may be costly, so it is asked once."""
        actions = self.act(decision)
        require_legal(self, decision, actions)
        return Weighing(np.arange(len(decision.batch.rules.actions)) == actions[0])

    def _replies_to(self, prompts: dict[int, str]) -> dict[int, str]:
        if not prompts:
            return {}
        replies = self._ask(list(prompts.values()))
        if (
            not isinstance(replies, list | tuple)
            or len(replies) != len(prompts)
            or not all(isinstance(reply, str | None) for reply in replies)
        ):
            raise InputError(
                f"agent {self.name}: ask must return a list with one string for each of the "
                f"{len(prompts)} prompts, not {shown(replies)}"
            )
        self.replies += len(replies)
        # Services give None where a model refused, or ran out of tokens while it reasoned.
        return {row: reply or "" for row, reply in zip(prompts, replies, strict=True)}


def _quoted(reply: str) -> str:
    return reply if len(reply) <= _REPLY_QUOTED else f"...{reply[-_REPLY_QUOTED:]}"


def _checked_wording(name: str, wording: str, fields: tuple[str, ...]) -> str:
    try:
        wording.format(**dict.fromkeys(fields, ""))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        allowed = ", ".join(f"{{{field}}}" for field in fields)
        raise InputError(
            f"{name} must be text whose only fields are {allowed}, with any other brace doubled "
            f"({type(error).__name__}: {error})"
        ) from None
    return wording
