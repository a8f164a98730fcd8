"""The win rates of one group of runs against one opponent."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from meeplezoo.core.errors import printable
from meeplezoo.render.captions import counted
from meeplezoo.render.reports import notebook_table

Values = NDArray[np.float64]


@dataclass(frozen=True, repr=False)
class Curve:
    group: str
    opponent: str
    #: "steps" or "seconds".
    by: str
    at: Values
    #: (seeds, points): win rates, between each run's evaluations by straight lines.
    win_rates: Values
    #: In each evaluation.
    games: int
    #: For each seed: where its own last evaluation was, and its win rate there.
    last_at: Values
    last: Values

    @classmethod
    def of(cls, group: str, opponent: str, by: str, runs: list[Values], games: int) -> "Curve":
        """Each run is (2, evaluations): their places on the axis, and their win rates."""
        last_at, last = np.array([run[:, -1] for run in runs]).T
        return cls(group, opponent, by, *_on_one_axis(runs), games, last_at, last)

    def spreads(self) -> Values:
        return spreads(self.win_rates, self.games)

    def intervals(self) -> list[tuple[float, float]]:
        return intervals(self.win_rates, self.games)

    def __repr__(self) -> str:
        seeds, points = self.win_rates.shape
        return printable(
            f"<Curve of {self.group} against {self.opponent} by {self.by}: "
            f"{counted(seeds, 'seed')}, {counted(points, 'point')}>"
        )

    def _repr_html_(self) -> str:
        bands = [band_in_words(band) for band in self.intervals()] or ["none"] * len(self.at)
        rows = [[self.by, "win rate", "95% interval"]]
        for at, rate, band in zip(self.at, self.win_rates.mean(axis=0), bands, strict=True):
            rows.append([f"{at:,.0f}" if self.by == "steps" else f"{at:,.1f}", f"{rate:.1%}", band])
        return notebook_table(f"{self.group} against {self.opponent}", [rows])


def spreads(win_rates: Values, games: int) -> Values:
    """Between seeds, the first axis. Those that agree by chance still have their games' luck."""
    padded = (win_rates.mean(axis=0) * games + 1) / (games + 2)
    return np.maximum(win_rates.std(axis=0, ddof=1), (padded * (1 - padded) / games) ** 0.5)


def intervals(win_rates: Values, games: int) -> list[tuple[float, float]]:
    """Student's, at 95%, for each point. One seed gives none."""
    if (seeds := len(win_rates)) < 2:
        return []
    errors = spreads(win_rates, games) / seeds**0.5
    ends = stats.t.interval(0.95, seeds - 1, win_rates.mean(axis=0), errors)
    return list(zip(*np.clip(ends, 0, 1).tolist(), strict=True))


def band_in_words(band: tuple[float, float]) -> str:
    return "{:.1%} to {:.1%}".format(*band)


def _on_one_axis(runs: list[Values]) -> tuple[Values, Values]:
    """At the evaluations of the run that ends first, from when every run has had one."""
    at = min(runs, key=lambda run: run[0, -1])[0]
    begun = max(run[0, 0] for run in runs)
    if begun <= at[-1]:
        at = np.unique(at.clip(begun))
        return at, np.array([np.interp(at, *run) for run in runs])
    # One run ended before another was first evaluated, so their evaluations are paired in order.
    count = min(run.shape[1] for run in runs)
    paired = np.array([run[:, :count] for run in runs])
    return paired[:, 0].mean(axis=0), paired[:, 1]
