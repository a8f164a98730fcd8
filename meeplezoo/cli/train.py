"""Train an agent by self-play: with PPO, lookahead, AlphaZero or an algorithm of your own."""

import argparse
import json
import os
import shlex
from collections.abc import Collection
from pathlib import Path
from typing import Any

from meeplezoo.cli import flags
from meeplezoo.core.options import integer
from meeplezoo.core.system.terminal import remark
from meeplezoo.envs import DEFAULTS
from meeplezoo.train.registry import ALGORITHMS
from meeplezoo.train.settings.common import Settings, unless_repeated
from meeplezoo.train.settings.fields import Description, descriptions
from meeplezoo.train.settings.layers import layered, read_config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_game(parser)
    parser.add_argument(
        "--seeds", type=integer, nargs="+", metavar="N", help="a run for each, in DIR/seed-N"
    )
    add_training(parser)


def add_training(parser: argparse.ArgumentParser, without: Collection[str] = ()) -> None:
    parser.add_argument("--out", required=True, metavar="DIR", help="a new run folder")
    parser.add_argument("--config", metavar="TOML", help="settings; flags win over them")
    parser.add_argument(
        "--resume",
        action="store_true",
        help="go on with what is in --out; a larger budget extends it",
    )
    parser.add_argument(
        "--auto-resume",
        action="store_true",
        help="start the run, or go on with it if it is there: for a job that may be requeued",
    )
    parser.add_argument("--quiet", action="store_true", help="no progress bar")
    groups: dict[str, Any] = {}
    for name, owners in settings_by_owner().items():
        if name not in ("options", *without):
            title = "settings" if None in owners else f"settings of {next(iter(owners))}"
            if title not in groups:
                groups[title] = parser.add_argument_group(title)
            flag = f"--{name.replace('_', '-')}"
            groups[title].add_argument(flag, help=_help(name, owners), **_parsing(owners))


def settings_by_owner() -> dict[str, dict[str | None, Description]]:
    """For each name, the algorithms that have a setting of it. None stands for all of them."""
    found: dict[str, dict[str | None, Description]] = {}
    classes = {name: registered.settings for name, registered in ALGORITHMS.items()}
    for owner, own_class in [(None, Settings), *classes.items()]:
        for name, description in descriptions(own_class).items():
            owners = found.setdefault(name, {})
            if all(other.declared_by is not description.declared_by for other in owners.values()):
                owners[owner] = description
    return found


def _parsing(owners: dict[str | None, Description]) -> dict[str, Any]:
    kinds = {description.kinds[0] for description in owners.values()}
    if kinds == {bool}:
        return {"action": argparse.BooleanOptionalAction}
    if all(each.names_agents and list in each.kinds for each in owners.values()):
        return {"nargs": "+", "metavar": "AGENT"}
    if kinds <= {dict, list}:
        return {"type": _json, "metavar": "JSON"}
    if len(kinds) > 1:  # Two algorithms use one name for different things.
        return {"type": _json_or_text, "metavar": "VALUE"}
    kind = kinds.pop()
    metavar = {int: "N", float: "X"}.get(kind, "NAME")
    return {"type": integer if kind is int else kind, "metavar": metavar}


def _help(name: str, owners: dict[str | None, Description]) -> str:
    parts = []
    for owner, description in owners.items():
        default = default_in_words(name, owner)
        text = (
            f"{meaning_of(description)} (default {default})" if default else meaning_of(description)
        )
        parts.append(f"{owner}: {text}" if len(owners) > 1 else text)
    return "; ".join(parts).replace("%", "%%")


def meaning_of(description: Description) -> str:
    also = description.also
    return f"{description.meaning} ({also[0]})" if also else description.meaning


def default_in_words(name: str, owner: str | None, quote: str = "") -> str:
    """For each game, and for a common setting each algorithm, where they differ. Empty if none."""
    if owner is not None:
        return _by_game(name, owner, quote)
    usual = _by_game(name, Settings.algorithm, quote)
    others = {algorithm: _by_game(name, algorithm, quote) for algorithm in ALGORITHMS}
    differing = [f"with {each} {text or 'none'}" for each, text in others.items() if text != usual]
    return "; ".join([usual or "none", *differing]) if differing else usual


def _by_game(name: str, algorithm: str, quote: str) -> str:
    """An algorithm that builds on one of ours has that one's tuned defaults."""
    own_class, by_game = ALGORITHMS[algorithm].settings, {}
    for game, own in DEFAULTS.items():
        by_game[game] = descriptions(own_class)[name].default
        for tuned_for, tuned in own.TUNED.items():
            if issubclass(own_class, base := ALGORITHMS[tuned_for].settings):
                by_game[game] = unless_repeated(tuned, own_class, base).get(name, by_game[game])
    texts = {game: f"{quote}{json.dumps(value)}{quote}" for game, value in by_game.items()}
    if len(set(texts.values())) > 1:
        return ", ".join(f"{game} {text}" for game, text in texts.items())
    return texts.popitem()[1] if by_game.popitem()[1] not in (None, {}, []) else ""


def _json_or_text(text: str) -> Any:
    return flags.assignment(f"={text}")[1]


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise argparse.ArgumentTypeError(f"not valid JSON: {error}") from None


def training_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {name: getattr(arguments, name, None) for name in settings_by_owner()}
    settings = {name: value for name, value in given.items() if value is not None}
    resume = "auto" if arguments.auto_resume else arguments.resume
    if not resume:  # Refuse a bad one before torch is loaded. A stored run may say more.
        layered(read_config(arguments.config) if arguments.config else {}, settings)
    return {
        **settings,
        "options": flags.game_options(arguments),
        "config": arguments.config,
        "resume": resume,
        "progress_bar": not arguments.quiet,
    }


def run(arguments: argparse.Namespace) -> int:
    settings = training_settings(arguments)
    from meeplezoo.models.run_files import runs_of_seeds
    from meeplezoo.models.shipped import name_of_path
    from meeplezoo.train import train, train_seeds

    holds_seeds = settings["resume"] and runs_of_seeds(Path(arguments.out))
    if has_seeds := arguments.seeds or holds_seeds:
        runs = train_seeds(arguments.game, arguments.out, arguments.seeds, **settings)
    else:
        runs = [train(arguments.game, arguments.out, **settings)]
    command = ["evaluate", arguments.game, name_of_path(arguments.out)]
    if not runs[-1].finished:
        command = ["train", arguments.game, "--out", arguments.out, "--resume"]
        for name in ("device", "threads", "save_seconds"):  # On a resume these are not stored.
            if settings["resume"] and name in settings:
                command += [f"--{name.replace('_', '-')}", str(settings[name])]
    elif has_seeds:
        command = ["report", arguments.out, "--out", "report.html"]
    loads = [word for module in arguments.load for word in ("--load", module)]
    if os.environ.get("RANK", "0") == "0":
        remark("\n".join(map(str, runs)))
        remark(f"Next: {shlex.join(['meeplezoo', *command, *loads])}")
    return 0 if runs[-1].finished else flags.INTERRUPTED
