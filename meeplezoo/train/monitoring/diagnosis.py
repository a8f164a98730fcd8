"""A sentence at the end of a run that did not learn, or that lost what it had learned."""

from collections.abc import Mapping, Sequence

from meeplezoo.agents.compiled import RANDOM
from meeplezoo.evaluate.scale.placement import Ladder
from meeplezoo.models.run_files import BEST
from meeplezoo.train.monitoring.rough_rating import COLUMN
from meeplezoo.train.settings.common import Settings

Rows = Sequence[Mapping[str, float]]

# In Elo. Rough ratings of one network differ by some 50.
_LEAST_GAIN, _COLLAPSE = 100, 250
#: Further above the top rung, a rating rests on a handful of lost games.
_RELIABLE_ABOVE_TOP = 400
_HARDLY_ANY_WINS = 0.1


def diagnosis(rows: Rows, ladder: Ladder, settings: Settings) -> str:
    """From the rows of `metrics.csv`. Empty if all looks well, or if the end has no rating."""
    rated = [row for row in rows if COLUMN in row]
    if not rated or rated[-1] is not rows[-1]:
        return ""
    first, last, peak = rated[0], rated[-1], max(rated, key=lambda row: row[COLUMN])
    ceiling = max(ladder.values()) + _RELIABLE_ABOVE_TOP
    if min(peak[COLUMN], ceiling) - last[COLUMN] >= _COLLAPSE:
        return (
            f"It collapsed: its rating fell from {peak[COLUMN]:,.0f} after {peak['steps']:,.0f} "
            f"decisions to {last[COLUMN]:,.0f}. Try --learning-rate "
            f"{settings.learning_rate / 4:.2g}; {BEST} holds the checkpoint that won most."
        )
    if last[COLUMN] - ladder[RANDOM] < _LEAST_GAIN:
        return (
            f"It did not learn: it ended at a rating of {last[COLUMN]:,.0f}, and random play "
            f"has {ladder[RANDOM]:,}. Try {settings.what_to_try(rows)}."
        )
    is_still_weak = last.get("eval/win_rate", 1) < _HARDLY_ANY_WINS and last[COLUMN] < 0
    if first["steps"] == 0 and is_still_weak and last[COLUMN] - first[COLUMN] < _LEAST_GAIN:
        return (
            f"It did not learn: its rating was {first[COLUMN]:,.0f} at the start, "
            f"and {last[COLUMN]:,.0f} at the end. Try {settings.what_to_try(rows)}."
        )
    return ""
