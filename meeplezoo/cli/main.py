"""The `meeplezoo` command."""

import argparse
import difflib
import errno
import importlib
import io
import sys
from collections.abc import Sequence
from typing import NoReturn

import meeplezoo
from meeplezoo.cli.flags import INTERRUPTED
from meeplezoo.core.errors import DivergedError, InputError, MissingExtraError, unknown
from meeplezoo.core.system.terminal import output_reserved, remark, silence
from meeplezoo.core.system.waits import announce_for_command
from meeplezoo.train.settings.layers import our_name_for
from meeplezoo.train.signals import as_interrupts

#: Each is a module of this package.
COMMANDS = (
    "train",
    "evaluate",
    "compare",
    "rate",
    "tournament",
    "report",
    "info",
    "exploit",
    "play",
    "replay",
    "export",
    "dataset",
    "bench",
    "check",
)
_BAD_PATHS = (errno.ENAMETOOLONG, errno.ENOTDIR, errno.EISDIR, errno.ELOOP)
_FAILED, _BAD_INPUT = 1, 2


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def build_parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    parser = _Parser(prog="meeplezoo", description="Board games for reinforcement learning.")
    parser.add_argument("--version", action="version", version=meeplezoo.__version__)
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    commands: dict[str, argparse.ArgumentParser] = {}
    for name in COMMANDS:
        module = importlib.import_module(f"meeplezoo.cli.{name}")
        # An abbreviation that works today would break when a flag is added.
        commands[name] = subparsers.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        module.add_arguments(commands[name])
        commands[name].add_argument(
            "--load",
            action="append",
            default=[],
            metavar="MODULE",
            help="first import a module or file that registers your game, network or algorithm",
        )
        commands[name].set_defaults(run=module.run)
    return parser, commands


def _parse(words: Sequence[str]) -> argparse.Namespace:
    _load_modules(words)
    parser, commands = build_parsers()
    if words and not words[0].startswith("-") and words[0] not in commands:
        raise unknown("command", words[0], commands)
    arguments, strays = parser.parse_known_args(words)
    if strays:
        command = commands[arguments.command]
        stray, known = strays[0].partition("=")[0], command._option_string_actions
        name = stray.lstrip("-").replace("-", "_")
        ours = "--" + our_name_for(name).replace("_", "-")
        close = [ours] if ours in known else difflib.get_close_matches(stray, known, 1, 0.7)
        command.error(
            f"unknown argument {strays[0]!r}" + "".join(f"; did you mean {c}?" for c in close)
        )
    return arguments


def _load_modules(words: Sequence[str]) -> None:
    """Before the rest is parsed, since an algorithm brings flags of its own."""
    parser = _Parser(prog="meeplezoo", add_help=False, allow_abbrev=False)
    parser.add_argument("--load", action="append", default=[])
    for module in parser.parse_known_args(words)[0].load:
        from meeplezoo.agents.users import import_users_module

        with output_reserved():
            import_users_module(module)


def main(words: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A pipe on Windows cannot take every name.
    try:
        # So that a scheduler's time limit keeps the results so far, and leaves no drafts.
        with as_interrupts():
            if words is None:
                words = sys.argv[1:]
                announce_for_command(is_quiet="--quiet" in words)
            arguments = _parse(words)
            return arguments.run(arguments) or 0
    except (InputError, MissingExtraError) as error:
        remark(f"meeplezoo: {error}")
        return _BAD_INPUT
    except (DivergedError, MemoryError) as error:
        remark(f"meeplezoo: {str(error) or 'out of memory'}")
        return _FAILED
    except OSError as error:
        if isinstance(error, BrokenPipeError) and not error.filename:
            silence(sys.stdout)
            return _FAILED
        where = f"{error.filename}: " if error.filename else ""
        remark(f"meeplezoo: {where}{error.strerror or error}")
        return _BAD_INPUT if error.errno in _BAD_PATHS else _FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
