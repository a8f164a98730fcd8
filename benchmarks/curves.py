"""Draws the learning curves of run folders, against `greedy`.

python benchmarks/curves.py runs/basilica runs/istanbul > docs/pictures/learning.svg
"""

import sys
from pathlib import Path

from meeplezoo.render.charts import Line, line_chart
from meeplezoo.train import learning_curves


def line(folder: Path) -> Line:
    curves = learning_curves(folder).curves
    (curve,) = (each for each in curves if (each.opponent, each.by) == ("greedy", "steps"))
    return Line(folder.name, (curve.at / 1e6).tolist(), (100 * curve.win_rates[0]).tolist())


if __name__ == "__main__":
    lines = [line(Path(folder)) for folder in sys.argv[1:]]
    print(line_chart(lines, "million decisions", "% won against greedy"))
