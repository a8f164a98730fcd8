"""`learning_curves`: the win rates of groups of runs, with intervals over their seeds."""

import functools
import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from meeplezoo.core.errors import InputError
from meeplezoo.core.files import PathLike
from meeplezoo.core.spreadsheets import csv_text
from meeplezoo.core.terminal import aligned
from meeplezoo.render.captions import counted
from meeplezoo.render.charts import Line, line_chart
from meeplezoo.render.reports import Section, report_page
from meeplezoo.train.metrics import win_rate_column
from meeplezoo.train.reporting.groups import StoredRun, grouped, open_runs

Rows = list[dict[str, float]]

CURVES_FORMAT = 1
CSV_COLUMNS = (
    *("format", "game", "group", "opponent", "by", "at"),
    *("seeds", "win_rate", "interval_low", "interval_high"),
)
_FEWEST_SEEDS = 3
_AXES = {"steps": ("millions of decisions", 1e6), "seconds": ("minutes", 60)}


@dataclass(frozen=True)
class Curve:
    group: str
    opponent: str
    #: "steps" or "seconds".
    by: str
    at: NDArray[np.float64]
    #: (seeds, points): win rates, between each run's evaluations by straight lines.
    win_rates: NDArray[np.float64]
    #: In each evaluation.
    games: int

    def spreads(self) -> NDArray[np.float64]:
        """Between seeds. Those that agree by chance still have the luck of their games."""
        padded = (self.win_rates.mean(axis=0) * self.games + 1) / (self.games + 2)
        return np.maximum(
            self.win_rates.std(axis=0, ddof=1), (padded * (1 - padded) / self.games) ** 0.5
        )

    def intervals(self) -> list[tuple[float, float]]:
        """Student's, at 95%. One seed gives none."""
        if (seeds := len(self.win_rates)) < 2:
            return []
        ends = stats.t.interval(
            0.95, seeds - 1, self.win_rates.mean(axis=0), self.spreads() / seeds**0.5
        )
        return list(zip(*np.clip(ends, 0, 1).tolist(), strict=True))


@dataclass(frozen=True)
class LearningCurves:
    game: str
    curves: list[Curve]
    #: Each group's run folders.
    groups: dict[str, list[str]]
    #: Runs that are unfinished or left out.
    warnings: list[str]

    def _ranked(self) -> dict[str, list[Curve]]:
        """By opponent, best first."""
        by_steps = [curve for curve in self.curves if curve.by == "steps"]
        ranked = sorted(by_steps, key=lambda curve: -curve.win_rates[:, -1].mean())
        return {c.opponent: [r for r in ranked if r.opponent == c.opponent] for c in by_steps}

    def findings(self) -> list[str]:
        """Whether the group that ends best is better than each other one."""
        found = []
        for opponent, (best, *others) in self._ranked().items():
            found += [f"Against {opponent}: {_finding(best, o, len(others))}" for o in others]
            if not others and len(best.win_rates) < _FEWEST_SEEDS:
                found.append(f"Against {opponent}: too few seeds to tell how much runs vary.")
        return found

    def _rows(self) -> list[list[str]]:
        rows = [["group", "against", "seeds", "decisions", "win rate", "95% interval", "by seed"]]
        for curve in (curve for curves in self._ranked().values() for curve in curves):
            last, bands = curve.win_rates[:, -1], curve.intervals()
            rows.append(
                [
                    *(curve.group, curve.opponent, str(len(last)), f"{curve.at[-1]:,.0f}"),
                    f"{last.mean():.1%}",
                    "{:.1%} to {:.1%}".format(*bands[-1]) if bands else "none",
                    " ".join(f"{rate:.0%}" for rate in last),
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
        sections = [Section("At the end", "The last point of each curve.", self._rows())]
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
            "all of its seeds have reached. Groups are compared at their ends, by Welch's t-test."
        )
        notices = [*self.findings(), *self.warnings]
        return report_page(f"Learning {self.game}", method, notices, sections)


def _finding(best: Curve, other: Curve, comparisons: int) -> str:
    ours, theirs = best.win_rates[:, -1], other.win_rates[:, -1]
    pair = f"“{best.group}” from “{other.group}”"
    if min(len(ours), len(theirs)) < _FEWEST_SEEDS:
        return f"too few seeds to tell {pair}. Train at least {_FEWEST_SEEDS} of each."
    summaries = [
        (c.win_rates[:, -1].mean(), c.spreads()[-1], len(c.win_rates)) for c in (best, other)
    ]
    test = stats.ttest_ind_from_stats(*summaries[0], *summaries[1], equal_var=False)
    # Bonferroni's correction, for all the pairs of groups that could have been picked.
    p = min(1.0, test.pvalue * comparisons * (comparisons + 1) / 2)
    gap = f"{100 * (ours.mean() - theirs.mean()):.1f} points, p = {p:.2g}"
    if p < 0.05:
        return f"“{best.group}” is better than “{other.group}” ({gap})."
    return f"too few seeds to tell {pair} ({gap})."


def learning_curves(runs: PathLike | Sequence[PathLike]) -> LearningCurves:
    """Of run folders, or folders of several seeds, grouped by the settings in which they differ."""
    stored = open_runs([runs] if isinstance(runs, str | os.PathLike) else runs)
    curves, members, warnings = [], {}, list[str]()
    for group, own in grouped(stored).items():
        counted_runs = _counted_runs(own, warnings)
        members[group] = [str(run.folder.path) for run, _ in counted_runs]
        games = min(
            (run.clock.settings.evaluation_games or 1 for run, _ in counted_runs), default=1
        )
        opponents = (name for run in own for name in run.clock.settings.evaluation_opponents)
        for opponent in dict.fromkeys(opponents):
            column = win_rate_column(opponent)
            evaluated = [[row for row in rows if column in row] for _, rows in counted_runs]
            if evaluated := [rows for rows in evaluated if rows]:
                curves += [
                    Curve(group, opponent, by, *_on_one_axis(evaluated, by, column), games)
                    for by in _AXES
                ]
    if not curves:
        raise InputError("these runs have no evaluations, so there is no curve to draw")
    return LearningCurves(stored[0].game, curves, members, warnings)


def _counted_runs(runs: list[StoredRun], warnings: list[str]) -> list[tuple[StoredRun, Rows]]:
    by_seed: dict[int, tuple[StoredRun, Rows]] = {}
    for run in runs:
        rows, path, seed = run.metrics(), run.folder.path, run.clock.settings.seed
        if not any(name.startswith(win_rate_column("")) for row in rows for name in row):
            warnings.append(f"{path} has no evaluations, and is left out.")
        elif seed in by_seed:
            twin = by_seed[seed][0].folder.path
            warnings.append(f"{path} has the seed and settings of {twin}, and is left out.")
        else:
            by_seed[seed] = run, rows
            warnings += [f"{path} has not finished."] * (not run.clock.is_spent)
    return list(by_seed.values())


def _on_one_axis(
    runs: list[Rows], by: str, column: str
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """At the evaluations of the run that ends first, from when every run has had one."""
    points = [np.array([(row[by], row[column]) for row in rows]).T for rows in runs]
    at = min(points, key=lambda own: own[0, -1])[0]
    at = np.unique(at.clip(min(at[-1], max(own[0, 0] for own in points))))
    return at, np.array([np.interp(at, *own) for own in points])
