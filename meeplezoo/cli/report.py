"""Draw the learning curves of runs, and say which group of them ends best."""

import argparse
from pathlib import Path

from meeplezoo.core.errors import InputError
from meeplezoo.core.system.files import check_writable, write_whole
from meeplezoo.core.system.terminal import remark


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", metavar="RUN", help="run folders, or those of --seeds")
    parser.add_argument(
        "--out",
        action="append",
        metavar="FILE",
        help="a page (.html), a figure (.pdf, .svg, .png) or a table (.tex, .md); "
        "may be repeated (default report.html)",
    )
    parser.add_argument("--csv", metavar="FILE", help="the curves' points (default: beside --out)")
    parser.add_argument(
        "--metric",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="any columns of metrics.csv (default: win_rate rating)",
    )
    parser.add_argument(
        "--names",
        nargs="+",
        metavar="NAME",
        help="a group's name for each RUN; alike ones are pooled",
    )
    parser.add_argument(
        "--by", choices=("steps", "seconds"), help="a figure's axis (default: that of the budgets)"
    )


def run(arguments: argparse.Namespace) -> None:
    from meeplezoo.render.reports import report_suffix

    outputs, runs = arguments.out or ["report.html"], arguments.runs
    for output in outputs:
        report_suffix(output)
    if names := arguments.names:
        if len(names) != len(runs):
            raise InputError(f"--names needs one name for each RUN: {len(runs)}, not {len(names)}")
        pairs = list(zip(names, runs, strict=True))
        runs = {name: [path for own, path in pairs if own == name] for name in names}
    table = Path(arguments.csv or Path(outputs[0]).with_suffix(".csv"))
    from meeplezoo.train import learning_curves
    from meeplezoo.train.reporting.curves import CSV_START

    curves = learning_curves(runs, arguments.metric)
    read = [
        file for folders in curves.groups.values() for f in folders for file in Path(f).iterdir()
    ]
    check_writable(*outputs, table, apart_from=read)
    if not arguments.csv and table.is_file():
        with open(table, errors="replace") as file:
            if not file.readline(1000).startswith(CSV_START):
                raise InputError(f"{table} is not an earlier report's; name a file with --csv")
    files = {output: curves.as_file(output, arguments.by) for output in outputs}
    for path, content in (files | {table: curves.as_csv()}).items():
        write_whole(path, content)
    print(curves.as_text())
    remark(f"Wrote {', '.join(outputs)} and {table}.")
