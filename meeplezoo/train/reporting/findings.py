"""Which group of runs ends best, or why that cannot be said."""

import itertools
from dataclasses import dataclass

from scipy import stats

from meeplezoo.render.captions import counted, listed
from meeplezoo.train.reporting.curve import Curve, spreads

_FEWEST_SEEDS = 3
_NEARLY_ALL = 0.98


@dataclass(frozen=True)
class Conditions:
    """What decides whether the ends of two groups can be set side by side."""

    #: How many of the group's runs have not spent their budget.
    unfinished: int
    #: Steps and minutes.
    budget: tuple[int | None, float | None]
    #: The game's options and their variants, as JSON.
    options: str


def findings(ranked: dict[str, list[Curve]], groups: dict[str, Conditions]) -> list[str]:
    """`ranked` has each opponent's curves, best first."""
    found = []
    for opponent, curves in ranked.items():
        for alike in _comparable(curves, groups):
            best, *others = alike
            for other in others:
                found.append(f"Against {opponent}: {_finding(best, other, len(alike), groups)}")
        if len(groups) == 1 and len(curves[0].last) < _FEWEST_SEEDS:
            found.append(f"Against {opponent}: too few seeds to tell how much runs vary.")
    if len(groups) > 1:
        found += [*_unfinished(groups), *_other_games(groups), *_strangers(ranked)]
    return found


def _comparable(curves: list[Curve], groups: dict[str, Conditions]) -> list[list[Curve]]:
    """The finished groups, apart by the options that they played with."""
    by_options: dict[str, list[Curve]] = {}
    for curve in curves:
        if not groups[curve.group].unfinished:
            by_options.setdefault(groups[curve.group].options, []).append(curve)
    return list(by_options.values())


def _finding(best: Curve, other: Curve, field: int, groups: dict[str, Conditions]) -> str:
    pair = f"“{best.group}” from “{other.group}”"
    lowest = min(best.last.min(), other.last.min())
    highest = max(best.last.max(), other.last.max())
    figures = ""
    if min(len(best.last), len(other.last)) >= _FEWEST_SEEDS:
        p = _p_value(best, other, field)
        figures = f"{100 * (best.last.mean() - other.last.mean()):.1f} points, p = {p:.2g}"
        if groups[best.group].budget != groups[other.group].budget:
            figures += ", each at the end of its own budget"
        if p < 0.05:
            return f"“{best.group}” is better than “{other.group}” ({figures})."
    if lowest >= _NEARLY_ALL:
        return f"this opponent is too weak to tell {pair}. Every seed wins {lowest:.0%} or more."
    if highest <= 1 - _NEARLY_ALL:
        return f"too few wins to tell {pair}. No seed wins more than {highest:.0%}."
    if not figures:
        return f"too few seeds to tell {pair}. Train at least {_FEWEST_SEEDS} of each."
    return f"too few seeds to tell {pair} ({figures})."


def _p_value(best: Curve, other: Curve, field: int) -> float:
    """Welch's, with Bonferroni's correction for all the pairs that could have been picked."""
    ours, theirs = (
        (curve.last.mean(), spreads(curve.last, curve.games), len(curve.last))
        for curve in (best, other)
    )
    test = stats.ttest_ind_from_stats(*ours, *theirs, equal_var=False)
    return min(1.0, test.pvalue * field * (field - 1) / 2)


def _unfinished(groups: dict[str, Conditions]) -> list[str]:
    return [
        f"No verdict on “{name}”: it has {counted(group.unfinished, 'unfinished run')}, "
        "and groups are compared at their ends."
        for name, group in groups.items()
        if group.unfinished
    ]


def _other_games(groups: dict[str, Conditions]) -> list[str]:
    if len({group.options for group in groups.values()}) == 1:
        return []
    return [
        "Groups with different options of the game cannot be compared: each was evaluated on its "
        "own. Use `meeplezoo compare` to seat them at one table."
    ]


def _strangers(ranked: dict[str, list[Curve]]) -> list[str]:
    opponents: dict[str, set[str]] = {}
    for opponent, curves in ranked.items():
        for curve in curves:
            opponents.setdefault(curve.group, set()).add(opponent)
    by_opponents: dict[tuple[str, ...], list[str]] = {}
    for group, own in opponents.items():
        by_opponents.setdefault(tuple(sorted(own)), []).append(f"“{group}”")
    return [
        f"{listed(by_opponents[ours])} (against {listed(ours)}) cannot be compared with "
        f"{listed(by_opponents[theirs])} (against {listed(theirs)}): they share no opponent."
        for ours, theirs in itertools.combinations(by_opponents, 2)
        if not set(ours) & set(theirs)
    ]
