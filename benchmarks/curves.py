"""Draws the learning curves of run folders, from their TensorBoard logs.

python benchmarks/curves.py runs/basilica runs/istanbul > docs/pictures/learning.svg
"""

import sys
from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from meeplezoo.render.charts import Line, line_chart
from meeplezoo.train.folder import RunFolder


def curve(folder: Path) -> Line:
    points = EventAccumulator(str(RunFolder(folder).logs)).Reload().Scalars("eval/win_rate")
    return Line(folder.name, [p.step / 1e6 for p in points], [100 * p.value for p in points])


if __name__ == "__main__":
    lines = [curve(Path(folder)) for folder in sys.argv[1:]]
    print(line_chart(lines, "million decisions", "% won against greedy"))
