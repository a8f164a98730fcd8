"""One measure of one group of runs, over their training."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from meeplezoo.core.errors import InputError, optional, printable
from meeplezoo.render.captions import counted
from meeplezoo.render.reports import notebook_table
from meeplezoo.train.reporting.measures import RATING, Measure

Values = NDArray[np.float64]

# In Elo: the luck in a run's rough rating, which rests on a quarter of its evaluation games.
_RATING_ERROR_OF_ONE_GAME = 700


@dataclass(frozen=True, repr=False)
class Curve:
    """One logged figure of one group of runs, over its training."""

    #: The group's name.
    group: str
    measure: Measure
    #: "steps" or "seconds".
    by: str
    #: (points): their places on that axis.
    at: Values
    #: (seeds, points), between each run's own points by straight lines.
    values: Values
    #: In each evaluation.
    games: int
    #: Whether it is of a variant that the group did not train on.
    held_out: bool
    #: For each seed: where its own last point was, and its value there.
    last_at: Values
    last: Values

    @classmethod
    def of(
        cls, group: str, measure: Measure, by: str, runs: list[Values], games: int, held_out: bool
    ) -> "Curve":
        """Each run is (2, points): their places on the axis, and their values."""
        last_at, last = np.array([run[:, -1] for run in runs]).T
        return cls(group, measure, by, *_on_one_axis(runs), games, held_out, last_at, last)

    @property
    def win_rates(self) -> Values:
        """The `values` of a curve of win rates. Any other raises `InputError`."""
        if not self.measure.is_win_rate:
            raise InputError(f"this curve is of {self.measure.metric}; read its values")
        return self.values

    def spreads(self, values: Values) -> Values:
        """Between seeds, the first axis. Even if they agree, they have their games' luck."""
        luck: Any = _RATING_ERROR_OF_ONE_GAME if self.measure.metric == RATING else 0
        if self.measure.is_win_rate:
            padded = (values.mean(axis=0) * self.games + 1) / (self.games + 2)
            luck = (padded * (1 - padded)) ** 0.5
        return np.maximum(values.std(axis=0, ddof=1), luck / self.games**0.5)

    def intervals(self, values: Values | None = None) -> list[tuple[float, float]]:
        """Student's, at 95%, for each point. One seed gives none."""
        values = self.values if values is None else values
        if (seeds := len(values)) < 2:
            return []
        reach = stats.t.ppf(0.975, seeds - 1) * self.spreads(values) / seeds**0.5
        ends = values.mean(axis=0) + np.array([-reach, reach])
        return list(
            zip(*(ends.clip(0, 1) if self.measure.is_win_rate else ends).tolist(), strict=True)
        )

    def at_the_end(self) -> tuple[str, str]:
        """The mean of the seeds' last values, and its interval if it has one."""
        bands = [self._band_in_words(band) for band in self.intervals(self.last[:, None])]
        return self.measure.in_words(self.last.mean()), "".join(bands)

    def records(self) -> list[dict[str, Any]]:
        measure, rows = self.measure, []
        bands: list[Any] = self.intervals() or [(None, None)] * len(self.at)
        means = self.values.mean(axis=0).tolist()
        for at, mean, (low, high) in zip(self.at.tolist(), means, bands, strict=True):
            row = {"group": self.group, "opponent": measure.opponent, "by": self.by, "at": at}
            row |= {"seeds": len(self.values), "win_rate": mean if measure.is_win_rate else None}
            row |= {"interval_low": low, "interval_high": high, "metric": measure.metric}
            rows.append(row | {"variant": measure.variant, "held_out": self.held_out, "mean": mean})
        return rows

    def to_pandas(self) -> Any:
        """A `DataFrame` with a row for each point."""
        return optional("pandas", "pandas").DataFrame(self.records())

    def __repr__(self) -> str:
        seeds, points = self.values.shape
        return printable(
            f"<Curve of {self.group}, {self.measure.title} by {self.by}: "
            f"{counted(seeds, 'seed')}, {counted(points, 'point')}>"
        )

    def _repr_html_(self) -> str:
        bands = [self._band_in_words(band) for band in self.intervals()] or ["none"] * len(self.at)
        rows = [[self.by, "mean", "95% interval"]]
        for at, mean, band in zip(self.at, self.values.mean(axis=0), bands, strict=True):
            place = f"{at:,.0f}" if self.by == "steps" else f"{at:,.1f}"
            rows.append([place, self.measure.in_words(mean), band])
        return notebook_table(f"{self.group}: {self.measure.title}", [rows])

    def _band_in_words(self, band: tuple[float, float]) -> str:
        return " to ".join(map(self.measure.in_words, band))


def _on_one_axis(runs: list[Values]) -> tuple[Values, Values]:
    """At the points of the run that ends first, from when every run has had one."""
    at = min(runs, key=lambda run: run[0, -1])[0]
    begun = max(run[0, 0] for run in runs)
    if begun <= at[-1]:
        at = np.unique(at.clip(begun))
        return at, np.array([np.interp(at, *run) for run in runs])
    # One run ended before another had its first point, so their points are paired in order.
    count = min(run.shape[1] for run in runs)
    paired = np.array([run[:, :count] for run in runs])
    return paired[:, 0].mean(axis=0), paired[:, 1]
