"""Save games between agents as a Minari dataset with masks, or as text for a language model."""

import argparse

from meeplezoo.cli import flags
from meeplezoo.core.errors import InputError
from meeplezoo.core.system.terminal import remark


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_game(parser)
    parser.add_argument(
        "agents", nargs="+", metavar="AGENT", help="one for all seats, or one for each"
    )
    parser.add_argument(
        "--format",
        type=str.lower,
        choices=("minari", "jsonl"),
        default="minari",
        help="jsonl holds prompts and moves in chat form (default minari)",
    )
    parser.add_argument("--id", help="for minari, such as basilica/expert-v0")
    parser.add_argument(
        "--out",
        metavar="PATH",
        help="for minari, the folder of datasets (default: Minari's); for jsonl, the file",
    )
    parser.add_argument("--hints", action="store_true", help="observations with hints")
    parser.add_argument("--best-move", action="store_true", help="networks do not sample")
    flags.add_play_settings(parser, 100, "to play")


def run(arguments: argparse.Namespace) -> None:
    settings = flags.play_settings(arguments) | {"best_move": arguments.best_move}
    if arguments.format == "jsonl":
        if arguments.id is not None or arguments.hints:
            raise InputError("--id and --hints are for --format minari, not jsonl")
        if not arguments.out:
            raise InputError("--format jsonl needs --out FILE")
        from meeplezoo.datasets.text import make_text_dataset, max_length_for

        path = make_text_dataset(arguments.game, arguments.agents, arguments.out, **settings)
        print(path)
        remark(
            f"To fine-tune on it with TRL, give SFTConfig max_length={max_length_for(path)}. "
            "A row that is cut short loses its answer."
        )
        return
    if arguments.id is None:
        raise InputError("give --id, such as basilica/expert-v0; or for text, --format jsonl")
    from meeplezoo.datasets.minari import make_dataset

    settings |= {"root": arguments.out, "hints": arguments.hints}
    print(make_dataset(arguments.game, arguments.agents, arguments.id, **settings))
