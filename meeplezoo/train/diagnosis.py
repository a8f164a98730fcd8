"""A sentence at the end of a run that did not learn, or that lost what it had learned."""

import statistics
from collections.abc import Mapping, Sequence

from meeplezoo.agents.compiled import RANDOM
from meeplezoo.evaluate.scale.placement import Ladder
from meeplezoo.models.shipped import BEST
from meeplezoo.train.rough_rating import COLUMN
from meeplezoo.train.settings import Settings

Rows = Sequence[Mapping[str, float]]

# In Elo. Rough ratings of one network differ by some 50.
_LEAST_GAIN, _COLLAPSE = 100, 250
#: Further above the top rung, a rating rests on a handful of lost games.
_RELIABLE_ABOVE_TOP = 400
_HARDLY_ANY_WINS = 0.1
# PPO's mean KL divergence in an update.
_TOO_STILL, _TOO_WILD = 1e-4, 0.1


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
            f"decisions to {last[COLUMN]:,.0f}. Try {_rate_times(settings, 1 / 4)}; "
            f"{BEST} holds the checkpoint that won most."
        )
    if last[COLUMN] - ladder[RANDOM] < _LEAST_GAIN:
        return (
            f"It did not learn: it ended at a rating of {last[COLUMN]:,.0f}, and random play "
            f"has {ladder[RANDOM]:,}. Try {_remedy(rows, settings)}."
        )
    is_still_weak = last.get("eval/win_rate", 1) < _HARDLY_ANY_WINS and last[COLUMN] < 0
    if first["steps"] == 0 and is_still_weak and last[COLUMN] - first[COLUMN] < _LEAST_GAIN:
        return (
            f"It did not learn: its rating was {first[COLUMN]:,.0f} at the start, "
            f"and {last[COLUMN]:,.0f} at the end. Try {_remedy(rows, settings)}."
        )
    return ""


def _remedy(rows: Rows, settings: Settings) -> str:
    if changes := [row["train/approx_kl"] for row in rows if "train/approx_kl" in row]:
        change = statistics.fmean(changes)
        if change < _TOO_STILL:
            return f"{_rate_times(settings, 10)}, since the updates hardly changed the policy"
        if change > _TOO_WILD:
            return f"{_rate_times(settings, 1 / 4)}, since each update changed the policy a lot"
    if settings.algorithm == "ppo" and not settings.shaping:
        return "--shaping 1, which rewards progress before the first win"
    if settings.steps:
        return f"a longer run, such as --steps {10 * settings.steps}"
    return f"a longer run, such as --minutes {10 * (settings.minutes or 1):g}"


def _rate_times(settings: Settings, factor: float) -> str:
    return f"--learning-rate {min(1.0, factor * settings.learning_rate):.2g}"
