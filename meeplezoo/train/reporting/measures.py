"""What a report draws: a win rate, the rating, or any other column of `metrics.csv`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from meeplezoo.core.errors import InputError, shown, unknown
from meeplezoo.render.captions import listed
from meeplezoo.train.monitoring import rough_rating
from meeplezoo.train.settings.common import Settings
from meeplezoo.train.settings.variants import variant_labels
from meeplezoo.train.storage.metrics import variant_column, win_rate_column

WIN_RATE, RATING = "win_rate", rough_rating.COLUMN


@dataclass(frozen=True)
class Measure:
    #: "win_rate", or the name of a column.
    metric: str
    opponent: str = ""
    #: The label of one variant of the game's options. Without it, all that a run trains on.
    variant: str = ""

    @property
    def is_win_rate(self) -> bool:
        return self.metric == WIN_RATE

    @property
    def title(self) -> str:
        if self.is_win_rate:
            return f"% won against {self.opponent}{self._where}"
        return "rating (Elo)" if self.metric == RATING else self.metric

    @property
    def opening(self) -> str:
        """Of a sentence about it."""
        if self.is_win_rate:
            return f"Against {self.opponent}{self._where}"
        return f"By {'rating' if self.metric == RATING else self.metric}"

    @property
    def _where(self) -> str:
        return self.variant and f" with {self.variant.replace(',', ', ')}"

    def in_words(self, value: float) -> str:
        if self.is_win_rate:
            return f"{100 * value:.1f}"
        return f"{value:.0f}" if self.metric == RATING or abs(value) >= 1000 else f"{value:.3g}"

    def gap_in_words(self, gap: float) -> str:
        unit = " points" if self.is_win_rate else " Elo" if self.metric == RATING else ""
        return self.in_words(gap) + unit


def metrics_called(names: Sequence[str] | None, logged: Sequence[str]) -> list[str]:
    """A column goes by its whole name, or by its last part if no other has that."""
    if names is None:
        return [WIN_RATE, RATING]
    found, columns = [], [name for name in logged if name not in ("format", "steps")]
    for name in names:
        wanted = {"rating": RATING}.get(str(name).lower(), str(name).lower())
        matching = [each for each in (WIN_RATE, *columns) if each.lower() == wanted]
        matching = matching or [each for each in columns if each.lower().endswith(f"/{wanted}")]
        if len(matching) > 1:
            raise InputError(f"the metric {shown(name)} could be {listed(matching)}; name one")
        if not matching:
            raise unknown("metric", name, [WIN_RATE, *columns])
        found += matching
    return list(dict.fromkeys(found))


def columns_of(settings: Settings, metric: str, everyone: Sequence[Settings]) -> dict[Measure, str]:
    """Where a run keeps each measure of that metric. A variant has one label in all runs."""
    if metric != WIN_RATE:
        return {Measure(metric): metric}
    own, columns = _variants(settings), {}
    singled_out = [
        each for other in everyone if len(_variants(other)) > 1 for each in _variants(other)
    ]
    labels = dict(zip(map(_key, singled_out), variant_labels(singled_out), strict=True))
    # With one variant to train on, its curve is the run's own.
    lone_label = labels.get(_key(own[0]), "") if len(settings.variants) < 2 else ""
    for opponent in settings.evaluation_opponents:
        columns[Measure(WIN_RATE, opponent, lone_label)] = win_rate_column(opponent)
        for variant, logged_as in zip(own, variant_labels(own), strict=True):
            measure = Measure(WIN_RATE, opponent, labels.get(_key(variant), ""))
            columns.setdefault(measure, variant_column(logged_as, opponent))
    return columns


def is_held_out(settings: Settings, column: str) -> bool:
    labels = variant_labels(_variants(settings))[len(settings.variants) or 1 :]
    return any(column.startswith(variant_column(label, "")) for label in labels)


def _variants(settings: Settings) -> list[dict[str, Any]]:
    return [*(settings.variants or [settings.options]), *settings.held_out]


def _key(options: dict[str, Any]) -> str:
    return json.dumps(options, sort_keys=True)
