"""Print what a checkpoint or a run folder says about itself."""

import argparse
import json
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, help="a checkpoint, a run folder, or one of several seeds"
    )
    parser.add_argument("--json", action="store_true", help="print JSON, not a table")


def run(arguments: argparse.Namespace) -> None:
    from meeplezoo.train.reporting.info import info, info_as_text

    described = info(arguments.file)
    print(json.dumps(described) if arguments.json else info_as_text(described))
