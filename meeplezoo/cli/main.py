"""The `meeplezoo` command."""

import argparse
import difflib
import importlib
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import meeplezoo
from meeplezoo.cli.flags import INTERRUPTED
from meeplezoo.core.errors import InputError, MissingExtraError, unknown

COMMANDS = (
    "train",
    "evaluate",
    "tournament",
    "exploit",
    "play",
    "replay",
    "export",
    "dataset",
    "bench",
)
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
        about = module.__doc__
        # An abbreviation that works today would break when a flag is added.
        commands[name] = subparsers.add_parser(
            name, help=about, description=about, allow_abbrev=False
        )
        module.add_arguments(commands[name])
        commands[name].add_argument(
            "--load",
            action="append",
            default=[],
            metavar="MODULE",
            help="first import a module that registers your own game or network",
        )
        commands[name].set_defaults(run=module.run)
    return parser, commands


def _parse(words: Sequence[str]) -> argparse.Namespace:
    parser, commands = build_parsers()
    if words and not words[0].startswith("-") and words[0] not in commands:
        raise unknown("command", words[0], commands)
    arguments, strays = parser.parse_known_args(words)
    if strays:
        command = commands[arguments.command]
        close = difflib.get_close_matches(
            strays[0].partition("=")[0], command._option_string_actions, 1
        )
        command.error(
            f"unknown argument {strays[0]!r}" + "".join(f"; did you mean {c}?" for c in close)
        )
    return arguments


def main(words: Sequence[str] | None = None) -> int:
    try:
        arguments = _parse(sys.argv[1:] if words is None else words)
        for module in arguments.load:
            from meeplezoo.agents.users import import_users_module

            import_users_module(module)
        return arguments.run(arguments) or 0
    except (InputError, MissingExtraError) as error:
        print(f"meeplezoo: {error}", file=sys.stderr)
        return _BAD_INPUT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _FAILED
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print(f"meeplezoo: {where}{error.strerror or error}", file=sys.stderr)
        return _FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
