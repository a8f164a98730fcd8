"""`learning_curves`: the win rates of groups of runs, with intervals over their seeds."""

import functools
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from meeplezoo.core.errors import InputError
from meeplezoo.core.system.files import PathLike
from meeplezoo.core.system.spreadsheets import csv_text
from meeplezoo.core.system.terminal import aligned
from meeplezoo.render.captions import counted
from meeplezoo.render.charts import Line, line_chart
from meeplezoo.render.reports import Section, notebook_table, report_page
from meeplezoo.train.reporting.curve import Curve, band_in_words, intervals
from meeplezoo.train.reporting.findings import Conditions, findings
from meeplezoo.train.reporting.groups import Rows, StoredRun, grouped, open_runs
from meeplezoo.train.storage.metrics import win_rate_column

CURVES_FORMAT = 1
CSV_COLUMNS = (
    "format",
    "game",
    "group",
    "opponent",
    "by",
    "at",
    "seeds",
    "win_rate",
    "interval_low",
    "interval_high",
)
_AXES = {"steps": ("millions of decisions", 1e6), "seconds": ("minutes", 60)}


@dataclass(frozen=True, repr=False)
class LearningCurves:
    game: str
    curves: list[Curve]
    #: Each group's run folders.
    groups: dict[str, list[str]]
    #: Runs that are unfinished or left out, and win rates that need a remark.
    warnings: list[str]
    #: By group.
    conditions: dict[str, Conditions]

    def __repr__(self) -> str:
        runs = counted(sum(map(len, self.groups.values())), "run")
        return f"<LearningCurves of {self.game}: {runs} in {counted(len(self.groups), 'group')}>"

    def __str__(self) -> str:
        return self.as_text()

    def _repr_html_(self) -> str:
        notices = [*self.findings(), *self.warnings]
        return notebook_table(f"Learning {self.game}", [self._rows()], notices)

    def _ranked(self) -> dict[str, list[Curve]]:
        """By opponent, best first."""
        by_steps = [curve for curve in self.curves if curve.by == "steps"]
        ranked = sorted(by_steps, key=lambda curve: -curve.last.mean())
        return {c.opponent: [r for r in ranked if r.opponent == c.opponent] for c in by_steps}

    def findings(self) -> list[str]:
        """Whether the group that ends best is better than each other one."""
        return findings(self._ranked(), self.conditions)

    def _rows(self) -> list[list[str]]:
        rows = [["group", "against", "seeds", "decisions", "win rate", "95% interval", "by seed"]]
        for curve in (curve for curves in self._ranked().values() for curve in curves):
            bands = intervals(curve.last[:, None], curve.games)
            reached = dict.fromkeys(f"{at:,.0f}" for at in (min(curve.last_at), max(curve.last_at)))
            is_unfinished = self.conditions[curve.group].unfinished
            rows.append(
                [
                    f"{curve.group} (unfinished)" if is_unfinished else curve.group,
                    curve.opponent,
                    str(len(curve.last)),
                    " to ".join(reached),
                    f"{curve.last.mean():.1%}",
                    band_in_words(bands[0]) if bands else "none",
                    " ".join(f"{rate:.0%}" for rate in curve.last),
                ]
            )
        return rows

    def as_text(self) -> str:
        remarks = aligned([[remark] for remark in (*self.findings(), *self.warnings)])
        return f"{aligned(self._rows(), names=2)}\n\n{remarks}".rstrip()

    def as_csv(self) -> str:
        rows = []
        for curve in self.curves:
            names = CURVES_FORMAT, self.game, curve.group, curve.opponent, curve.by
            bands: Sequence[tuple[float | None, ...]] = curve.intervals() or [(None, None)] * len(
                curve.at
            )
            for at, rates, band in zip(curve.at.tolist(), curve.win_rates.T, bands, strict=True):
                cells = *names, at, len(rates), float(rates.mean()), *band
                rows.append(dict(zip(CSV_COLUMNS, cells, strict=True)))
        return csv_text(CSV_COLUMNS, rows)

    def as_html(self) -> str:
        sections = [Section("At the end", "Each seed's own last evaluation.", self._rows())]
        for opponent in self._ranked():
            for by, (axis, unit) in _AXES.items():
                lines = [
                    Line(
                        f"{curve.group} ({counted(len(curve.win_rates), 'seed')})",
                        (curve.at / unit).tolist(),
                        (100 * curve.win_rates.mean(axis=0)).tolist(),
                        [(100 * low, 100 * high) for low, high in curve.intervals()],
                    )
                    for curve in self.curves
                    if (curve.opponent, curve.by) == (opponent, by)
                ]
                title = f"Against {opponent}, by {'decisions' if by == 'steps' else 'time'}"
                chart = functools.partial(line_chart, lines, axis, f"% won against {opponent}")
                note = "A line is the mean over seeds, and a band its 95% interval."
                sections.append(Section(title, note, None, chart))
        members = [[group, ", ".join(folders)] for group, folders in self.groups.items()]
        note = "A group's name is the settings in which it differs from the others."
        sections.append(Section("Runs", note, [["group", "folders"], *members]))
        method = (
            "Win rates are from each run's own evaluations during training. A curve covers what "
            "all of its seeds have reached. Finished groups are compared at their ends, by "
            "Welch's t-test."
        )
        notices = [*self.findings(), *self.warnings]
        return report_page(f"Learning {self.game}", method, notices, sections)


def learning_curves(runs: PathLike | Sequence[PathLike]) -> LearningCurves:
    """Of run folders, or folders of several seeds, grouped by the settings in which they differ."""
    stored = open_runs([runs] if isinstance(runs, str | os.PathLike) else runs)
    curves, members, conditions, warnings = [], {}, {}, list[str]()
    for group, own in grouped(stored).items():
        counted_runs = _counted_runs(own, warnings)
        members[group] = [str(run.folder.path) for run, _ in counted_runs]
        conditions[group] = _conditions(own)
        opponents = (name for run in own for name in run.clock.settings.evaluation_opponents)
        for opponent in dict.fromkeys(opponents):
            curves += _curves(group, opponent, counted_runs, warnings)
    if not curves:
        raise InputError("these runs have no evaluations, so there is no curve to draw")
    return LearningCurves(stored[0].game, curves, members, warnings, conditions)


def _counted_runs(runs: list[StoredRun], warnings: list[str]) -> list[tuple[StoredRun, Rows]]:
    """Of two runs with one seed, a finished one counts."""
    by_seed: dict[int, tuple[StoredRun, Rows]] = {}
    finished = _finished_seeds(runs)
    for run in runs:
        rows, path, seed = run.metrics(warnings), run.folder.path, run.clock.settings.seed
        if not any(name.startswith(win_rate_column("")) for row in rows for name in row):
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
    group: str, opponent: str, runs: list[tuple[StoredRun, Rows]], warnings: list[str]
) -> list[Curve]:
    """One for each axis, or none if no run was evaluated against the opponent."""
    column = win_rate_column(opponent)
    evaluated = [[row for row in rows if column in row] for _, rows in runs]
    if not (evaluated := [rows for rows in evaluated if rows]):
        return []
    truncated = np.mean([rows[-1].get(f"eval/truncated/{opponent}", 0) for rows in evaluated])
    if truncated:
        warnings.append(
            f"Against {opponent}: {truncated:.1%} of the last evaluation games of “{group}” were "
            "truncated, and count as not won."
        )
    games = min(run.clock.settings.evaluation_games or 1 for run, _ in runs)
    curves = []
    for by in _AXES:
        points = [np.array([(row[by], row[column]) for row in rows]).T for rows in evaluated]
        curves.append(Curve.of(group, opponent, by, points, games))
    return curves
