"""`learning_curves`: how groups of runs learned, with intervals over their seeds."""

import base64
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from meeplezoo.core.errors import InputError, one_of, optional
from meeplezoo.core.system.files import PathLike, write_whole
from meeplezoo.core.system.spreadsheets import csv_text
from meeplezoo.core.system.terminal import aligned
from meeplezoo.render.captions import counted
from meeplezoo.render.charts import PICTURE_SUFFIXES, Line, LineChart, Panel, picture_file
from meeplezoo.render.reports import Section, notebook_table, report_page, report_suffix
from meeplezoo.render.tables import TABLE_WRITERS
from meeplezoo.train.reporting import groups as grouping
from meeplezoo.train.reporting.curve import Curve
from meeplezoo.train.reporting.findings import Conditions, findings
from meeplezoo.train.reporting.groups import Rows, StoredRun
from meeplezoo.train.reporting.measures import (
    WIN_RATE,
    Measure,
    columns_of,
    is_held_out,
    metrics_called,
)
from meeplezoo.train.storage.metrics import win_rate_column

#: Format 2 adds the columns from "metric" on, and rows that are not of win rates.
CURVES_FORMAT = 2
CSV_START = "format,game,group,opponent,by,at,seeds,win_rate,interval_low,interval_high"
_AXES = {"steps": ("millions of decisions", 1e6), "seconds": ("minutes", 60)}
_LINES_IN_A_PRINTED_PANEL = 12

Paths = PathLike | Sequence[PathLike]


@dataclass(frozen=True, repr=False)
class LearningCurves:
    """What `learning_curves` returns. A notebook shows its figure."""

    game: str
    #: For each group, figure and variant, one by steps and one by seconds.
    curves: list[Curve]
    #: Each group's run folders.
    groups: dict[str, list[str]]
    #: Runs that failed, are unfinished or are left out, and win rates that need a remark.
    warnings: list[str]
    #: By group.
    conditions: dict[str, Conditions]
    differences: dict[str, str]

    def __repr__(self) -> str:
        runs = counted(sum(map(len, self.groups.values())), "run")
        return f"<LearningCurves of {self.game}: {runs} in {counted(len(self.groups), 'group')}>"

    def __str__(self) -> str:
        return self.as_text()

    def _repr_html_(self) -> str:
        table = notebook_table(f"Learning {self.game}", [self._rows()], self._notices())
        figure = base64.b64encode(self._figure(".svg", None, columns=2)).decode()
        source = f"data:image/svg+xml;base64,{figure}"
        return f'{table}<img alt="Learning curves" style="max-width: 100%" src="{source}">'

    def findings(self) -> list[str]:
        """Whether the group that ends best is better than each other one."""
        return findings(self._ranked(), self.conditions)

    def as_text(self) -> str:
        """The table and the verdict that `report` prints."""
        remarks = "\n".join(aligned([[remark]]) for remark in self._notices())
        return f"{aligned(self._rows(), names=2)}\n\n{remarks}".rstrip()

    def as_csv(self) -> str:
        """A row for each point of each curve."""
        rows = self._records()
        return csv_text(rows[0], rows)

    def to_pandas(self) -> Any:
        """The rows of its CSV, as a `DataFrame`."""
        return optional("pandas", "pandas").DataFrame(self._records())

    def as_html(self) -> str:
        note = "The mean of each seed's own last value, and its 95% interval."
        sections = [Section("At the end", note, self._table())]
        note = "A line is the mean over seeds, and a band its 95% interval."
        for by, title in (("steps", "By decisions"), ("seconds", "By time")):
            sections.append(Section(title, note, None, self._chart(by)))
        members = [
            [name, self.differences[name], ", ".join(own)] for name, own in self.groups.items()
        ]
        note = "With the settings in which each group differs from the others."
        sections.append(Section("Runs", note, [["group", "settings", "folders"], *members]))
        method = (
            "The figures are those that each run logged during training. A curve covers what all "
            "of its seeds have reached. Finished groups are compared at their ends, by "
            "Welch's t-test."
        )
        return report_page(f"Learning {self.game}", method, self._notices(), sections)

    def as_file(self, path: PathLike, by: str | None = None) -> str | bytes:
        """What `save` writes."""
        if (suffix := report_suffix(path)) in TABLE_WRITERS:
            return TABLE_WRITERS[suffix](self._table(), self._notices())
        return self._figure(suffix, by) if suffix in PICTURE_SUFFIXES else self.as_html()

    def _figure(self, suffix: str, by: str | None, columns: int = 1) -> bytes:
        is_timed = all(minutes for _, minutes in (own.budget for own in self.conditions.values()))
        chart = self._chart(one_of("axis", by or ("seconds" if is_timed else "steps"), _AXES))
        return picture_file(chart._replace(height=_LINES_IN_A_PRINTED_PANEL), suffix, columns)

    def save(self, path: PathLike, by: str | None = None) -> None:
        """By its ending: the page (.html), the figure (.pdf, .svg, .png) or the table (.tex, .md).

        :param by: the figure's axis, "steps" or "seconds". By default it is that of the budgets.
        """
        write_whole(Path(path), self.as_file(path, by))

    def _notices(self) -> list[str]:
        return [*self.findings(), *self.warnings]

    def _records(self) -> list[dict[str, Any]]:
        shared = {"format": CURVES_FORMAT, "game": self.game}
        return [shared | row for curve in self.curves for row in curve.records()]

    def _by_measure(self, by: str) -> dict[Measure, list[Curve]]:
        found: dict[Measure, list[Curve]] = {}
        for curve in self.curves:
            if curve.by == by:
                found.setdefault(curve.measure, []).append(curve)
        return found

    def _ranked(self) -> dict[Measure, list[Curve]]:
        by_measure = sorted(self._by_measure("steps").items(), key=lambda m: not m[0].is_win_rate)
        return {m: sorted(own, key=lambda curve: -curve.last.mean()) for m, own in by_measure}

    def _name(self, group: str) -> str:
        return f"{group} (unfinished)" if self.conditions[group].unfinished else group

    def _rows(self) -> list[list[str]]:
        rows = [["group", "figure", "seeds", "decisions", "mean", "95% interval", "by seed"]]
        for measure, curves in self._ranked().items():
            for curve in curves:
                (mean, band), ends = curve.at_the_end(), (min(curve.last_at), max(curve.last_at))
                reached = " to ".join(dict.fromkeys(f"{at:,.0f}" for at in ends))
                row = [self._name(curve.group), _title(measure, [curve]), str(len(curve.last))]
                rows.append(
                    [
                        *row,
                        reached,
                        mean,
                        band or "none",
                        " ".join(map(measure.in_words, curve.last)),
                    ]
                )
        return rows

    def _table(self) -> list[list[str]]:
        """A row for each group, and a column for each measure."""
        measures = self._by_measure("steps")
        titles = (
            _title(measure, own).replace(" with ", "\nwith ") for measure, own in measures.items()
        )
        rows = [["group", "seeds", *titles]]
        for group, folders in self.groups.items():
            ends = [[c.at_the_end() for c in own if c.group == group] for own in measures.values()]
            cells = ["".join(f"{m} ({band})" if band else m for m, band in own) for own in ends]
            rows.append([self._name(group), str(len(folders)), *cells])
        return rows

    def _chart(self, by: str) -> LineChart:
        (axis, unit), panels = _AXES[by], []
        for measure, curves in self._by_measure(by).items():
            scale = 100 if measure.is_win_rate else 1
            lines = [
                Line(
                    self._name(curve.group),
                    (curve.at / unit).tolist(),
                    (scale * curve.values.mean(axis=0)).tolist(),
                    [(scale * low, scale * high) for low, high in curve.intervals()],
                )
                for curve in curves
            ]
            panels.append(Panel(_title(measure, curves), lines, (0, 100) if scale > 1 else None))
        return LineChart(panels, axis)


def _title(measure: Measure, curves: list[Curve]) -> str:
    return measure.title + " (held out)" * all(curve.held_out for curve in curves)


def learning_curves(
    runs: Paths | Mapping[str, Paths], metric: str | Sequence[str] | None = None
) -> LearningCurves:
    """The curves of run folders, or of folders of several seeds, as `report` draws them.

    :param runs: they are grouped by the settings in which they differ, or by the names of a dict.
    :param metric: "win_rate", "rating" or any column of `metrics.csv`, or a list of those.
        By default the win rates and the rating.
    :raises InputError: if the runs logged no such figure.
    """
    if isinstance(runs, Mapping):
        groups = grouping.named({name: _listed(own) for name, own in runs.items()})
    else:
        groups = grouping.grouped(grouping.open_runs(_listed(runs)))
    warnings: list[str] = []
    counted_runs = {name: _counted_runs(own, warnings, not metric) for name, own in groups.items()}
    everyone = [each for own in counted_runs.values() for each in own]
    logged = dict.fromkeys(name for _, rows in everyone for row in rows for name in row)
    settings, curves = [run.clock.settings for run, _ in everyone], []
    for name in metrics_called(_listed(metric) if metric else None, list(logged)):
        for group, own in counted_runs.items():
            columns = [columns_of(run.clock.settings, name, settings) for run, _ in own]
            for measure in dict.fromkeys(measure for each in columns for measure in each):
                curves += _curves(group, measure, own, [each.get(measure, "") for each in columns])
            if name == WIN_RATE:
                warnings += _truncations(group, own)
    if not curves:
        raise InputError("these runs have no evaluations, so there is no curve to draw")
    warnings += [f"{run.folder.path}: {said}" for run, _ in everyone if (said := run.diagnosis())]
    return LearningCurves(
        game=everyone[0][0].game,
        curves=curves,
        groups={
            name: [str(run.folder.path) for run, _ in own] for name, own in counted_runs.items()
        },
        warnings=warnings,
        conditions={name: _conditions(own) for name, own in groups.items()},
        differences=grouping.differences(groups),
    )


def _listed(one_or_more: Any) -> list[Any]:
    return [one_or_more] if isinstance(one_or_more, str | os.PathLike) else list(one_or_more)


def _counted_runs(
    runs: list[StoredRun], warnings: list[str], needs_evaluations: bool
) -> list[tuple[StoredRun, Rows]]:
    """Of two runs with one seed, a finished one counts."""
    by_seed: dict[int, tuple[StoredRun, Rows]] = {}
    finished = _finished_seeds(runs)
    for run in runs:
        rows, path, seed = run.metrics(warnings), run.folder.path, run.clock.settings.seed
        is_evaluated = any(name.startswith(win_rate_column("")) for row in rows for name in row)
        if not (is_evaluated if needs_evaluations else rows):
            warnings.append(f"{path} has no evaluations, and is left out.")
        elif seed in by_seed:
            twin = by_seed[seed][0].folder.path
            warnings.append(f"{path} has the seed and settings of {twin}, and is left out.")
        elif run.is_finished:
            by_seed[seed] = run, rows
        elif seed in finished:
            warnings.append(f"{path} is an unfinished twin of a finished run, and is left out.")
        else:
            by_seed[seed] = run, rows
            warnings.append(f"{path} has not finished.")
    return list(by_seed.values())


def _finished_seeds(runs: list[StoredRun]) -> set[int]:
    return {run.clock.settings.seed for run in runs if run.is_finished}


def _conditions(runs: list[StoredRun]) -> Conditions:
    """A seed that stopped before its first evaluation counts too: it may have diverged."""
    settings = runs[0].clock.settings
    seeds = {run.clock.settings.seed for run in runs}
    return Conditions(
        unfinished=len(seeds - _finished_seeds(runs)),
        budget=(settings.steps, settings.minutes),
        options=json.dumps([settings.options, settings.variants], sort_keys=True),
    )


def _curves(
    group: str, measure: Measure, runs: list[tuple[StoredRun, Rows]], columns: list[str]
) -> list[Curve]:
    """One for each axis, or none if no run has logged its column."""
    logged, games, held_out = [], [], False
    for (run, rows), column in zip(runs, columns, strict=True):
        if own := [(row["steps"], row["seconds"], row[column]) for row in rows if column in row]:
            settings = run.clock.settings
            logged.append(np.array(own).T)
            variants = len(settings.variants) if measure.variant else 1
            games.append(max(1, settings.evaluation_games // max(1, variants)))
            held_out = is_held_out(settings, column)
    return [
        Curve.of(group, measure, by, [own[[axis, 2]] for own in logged], min(games), held_out)
        for axis, by in enumerate(_AXES)
        if logged
    ]


def _truncations(group: str, runs: list[tuple[StoredRun, Rows]]) -> list[str]:
    found, opponents = (
        [],
        (name for run, _ in runs for name in run.clock.settings.evaluation_opponents),
    )
    for opponent in dict.fromkeys(opponents):
        column = f"eval/truncated/{opponent}"
        lasts = [[row[column] for row in rows if column in row][-1:] for _, rows in runs]
        if any(shares := [share for last in lasts for share in last]):
            found.append(
                f"Against {opponent}: {np.mean(shares):.1%} of the last evaluation games of "
                f"“{group}” were truncated, and count as not won."
            )
    return found
