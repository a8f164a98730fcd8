"""Draw the learning curves of runs, grouped by the settings in which they differ."""

import argparse
from pathlib import Path

from meeplezoo.core.errors import InputError
from meeplezoo.core.system.files import check_writable, write_whole
from meeplezoo.core.system.terminal import remark


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", metavar="RUN", help="run folders, or those of --seeds")
    parser.add_argument("--out", default="report.html", metavar="FILE", help="default report.html")
    parser.add_argument("--csv", metavar="FILE", help="the curves' points (default: beside --out)")


def run(arguments: argparse.Namespace) -> None:
    page = Path(arguments.out)
    if page.suffix.lower() not in (".html", ".htm"):
        raise InputError("--out must end in .html")
    table = Path(arguments.csv or page.with_suffix(".csv"))
    from meeplezoo.train import learning_curves
    from meeplezoo.train.reporting.curves import CSV_COLUMNS

    curves = learning_curves(arguments.runs)
    read = [
        file for folders in curves.groups.values() for f in folders for file in Path(f).iterdir()
    ]
    check_writable(page, table, apart_from=read)
    if not arguments.csv and table.is_file():
        with open(table, errors="replace") as file:
            if file.readline(1000).rstrip() != ",".join(CSV_COLUMNS):
                raise InputError(f"{table} is not an earlier report's; name a file with --csv")
    html, points = curves.as_html(), curves.as_csv()
    write_whole(page, html)
    write_whole(table, points)
    print(curves.as_text())
    remark(f"Wrote {page} and {table}.")
