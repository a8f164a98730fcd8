"""A session as lines of text, for a terminal or a pair of pipes."""

import os
import shutil
import sys
import textwrap
from collections.abc import Callable

from meeplezoo.agents.decisions import text_for_decider
from meeplezoo.core.errors import InputError, printable_lines, shown, unknown
from meeplezoo.core.spelling import actions_spelled, plain_text
from meeplezoo.core.system.files import check_writable
from meeplezoo.core.system.terminal import aligned
from meeplezoo.render.captions import result_in_words, seat_name, sentences
from meeplezoo.view.narration import UNSEEN
from meeplezoo.view.session import Session

_MOST_LINES_EXPLAINED = 12  # More would push the position off the screen.
_HELP = """Type a move as it is listed, or its number. Also:
  moves      the legal moves, and what each one does
  show       the position
  rules      the rules
  hint       a good move
  undo       take back your last move
  save FILE  keep the finished game, for meeplezoo replay
  quit       leave, as Ctrl-D does"""


class TextPlay:
    """Everything that it prints comes from the person's own view of the game."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._moves_told = 0
        actions = session.setup.rules.actions
        # Where moves are called "1" or "2", their numbers would be mistaken for them.
        self._is_numbered = not any(text.strip().isdecimal() for text in actions)
        self._numbers = {str(number): number for number in range(len(actions))}
        self._commands: dict[str, Callable[[], None]] = {
            "help": lambda: _say(_HELP),
            "moves": lambda: _say(self._explained_moves()),
            "show": self._show,
            "rules": self._tell_rules,
            "hint": self._hint,
            "undo": self._undo,
        }

    def run(self) -> None:
        """Until the person quits or the input ends."""
        session = self._session
        seats = [[f"{seat_name(s, session.seat)}:", name] for s, name in enumerate(session.names)]
        _say(f"{aligned(seats, names=2)}\nType help for the commands.")
        self._go_on()
        while (line := self._read_line()) is not None:
            try:
                if not self._obey(line):
                    return
            except InputError as error:
                _say(f"Not done: {error}")

    def _read_line(self) -> str | None:
        prompt = "Save FILE, undo or quit: " if self._session.game.is_over else "Your move: "
        try:
            line = input(prompt)
        except EOFError:
            print()
            return None
        if not sys.stdin.isatty():  # A terminal shows what was typed by itself.
            _say(aligned([[line.strip()]]))
        return line

    def _obey(self, line: str) -> bool:
        """Whether to go on. A legal move comes before a command of the same name."""
        words, legal = plain_text(line), self._legal_actions()
        action = self._action_typed(line)
        if action in legal:
            self._session.play(action)
            self._go_on()
        elif words in ("quit", "exit", "q"):
            return False
        elif words in self._commands or words == "?":
            self._commands.get(words, self._commands["help"])()
        elif words.partition(" ")[0] == "save":
            self._save(line.strip()[len("save") :].strip())
        elif words and self._session.game.is_over:
            raise InputError("the game is over")
        elif action is not None:
            name = shown(self._session.game.describe(action))
            raise InputError(f"{name} is not legal now; type moves to see what is")
        elif words:
            moves = [self._session.game.describe(each) for each in legal]
            raise unknown("move", line.strip(), [*self._commands, "quit", *moves])
        return True

    def _action_typed(self, line: str) -> int | None:
        rules = self._session.setup.rules
        actions = actions_spelled(rules, line)
        if len(actions) > 1:
            names = " or ".join(shown(rules.actions[action]) for action in actions)
            raise InputError(f"{shown(line.strip())} may be {names}, so keep the letter case")
        if actions:
            return actions[0]
        return self._numbers.get(line.strip()) if self._is_numbered else None

    def _legal_actions(self) -> list[int]:
        """Where an agent has failed, it is still to decide, and its moves would show its hand."""
        game = self._session.game
        return game.legal_actions() if game.player == self._session.seat else []

    def _go_on(self) -> None:
        """The agents play until the person has a choice."""
        session = self._session
        self._tell_moves()
        while not session.game.is_over and session.game.player != session.seat:
            session.advance()
            self._tell_moves()
        self._show()

    def _tell_moves(self) -> None:
        for told in self._session.log[self._moves_told :]:
            if told["words"] == UNSEEN:
                continue
            name = "You" if told["seat"] == self._session.seat else f"Seat {told['seat']}"
            _say(_wrapped(f"{name}: {told['words']}"))
            for note in told["notes"]:
                _say(_wrapped(note, indent=2))
        self._moves_told = len(self._session.log)

    def _show(self) -> None:
        game, seat = self._session.game, self._session.seat
        is_deciding = game.player == seat and not game.is_over
        _say(f"\n{text_for_decider(game) if is_deciding else game.text(seat)}\n")
        if game.is_over:
            result = result_in_words(game.state)
            if any(game.scores()):  # Some games keep no score.
                result += f", with scores of {' to '.join(map(str, game.scores()))}"
            _say(f"{result}. You were seat {seat}.")
        else:
            self._offer_moves()

    def _offer_moves(self) -> None:
        explained = self._explained_moves()
        if len(explained.splitlines()) <= _MOST_LINES_EXPLAINED:
            _say(explained)
            return
        _say(_in_columns([self._label(action) for action in self._legal_actions()]))
        if self._session.setup.rules.looks:
            _say("Type moves to see what each one does.")

    def _explained_moves(self) -> str:
        if self._session.game.is_over:
            raise InputError("the game is over")
        return "\n".join(_wrapped(self._explained(action)) for action in self._legal_actions())

    def _explained(self, action: int) -> str:
        game = self._session.game
        choice = self._session.looks.choice(game, action)
        meaning = sentences(choice.detail, choice.warning)
        if not meaning and plain_text(choice.words) != plain_text(game.describe(action)):
            meaning = f"{choice.words}."
        return f"{self._label(action)}: {meaning}" if meaning else self._label(action)

    def _label(self, action: int) -> str:
        text = self._session.game.describe(action)
        return f"{action:>3} {text}" if self._is_numbered else f"  {text}"

    def _tell_rules(self) -> None:
        rules = self._session.setup.rules
        paragraphs = rules.summary.splitlines()
        for paragraph in paragraphs or [f"{rules.name} has no summary of its rules."]:
            _say(textwrap.fill(paragraph, _width()))

    def _hint(self) -> None:
        _say(f"Hint: {self._session.game.describe(self._session.hint())}")

    def _undo(self) -> None:
        self._session.undo()
        self._moves_told = len(self._session.log)
        self._show()

    def _save(self, name: str) -> None:
        record, path = self._session.record(), os.path.expanduser(name)
        if not name:
            raise InputError("name a file, as in: save game.json")
        if os.path.lexists(path):
            raise InputError(f"{shown(name)} exists already; choose another name")
        try:
            check_writable(path)
            record.save(path)
        except OSError as error:  # The game must outlast a full disk.
            raise InputError(f"cannot save {shown(name)}: {error.strerror}") from None
        _say(f"Saved {shown(name)}.")


def _say(text: str) -> None:
    print(printable_lines(text), flush=True)


def _width() -> int:
    return max(40, shutil.get_terminal_size().columns - 1)


def _wrapped(text: str, indent: int = 0) -> str:
    return textwrap.fill(text, _width(), initial_indent=" " * indent, subsequent_indent=" " * 6)


def _in_columns(labels: list[str]) -> str:
    width = max(map(len, labels)) + 2
    columns = max(1, _width() // width)
    rows = -(-len(labels) // columns)
    return "\n".join(
        "".join(label.ljust(width) for label in labels[row::rows]).rstrip() for row in range(rows)
    )
