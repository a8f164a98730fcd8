"""Which group of runs ends best, or why that cannot be said."""

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple

from scipy import stats

from meeplezoo.render.captions import counted, listed
from meeplezoo.train.reporting.curve import Curve
from meeplezoo.train.reporting.measures import RATING, Measure

_FEWEST_SEEDS = 3
_NEARLY_ALL = 0.95
_SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Conditions:
    """What decides whether the ends of two groups can be set side by side."""

    #: How many of the group's runs have not spent their budget.
    unfinished: int
    #: Steps and minutes.
    budget: tuple[int | None, float | None]
    #: The game's options and their variants, as JSON.
    options: str


class _Finding(NamedTuple):
    measure: Measure
    best: str
    other: str
    #: One of `_WORDINGS`.
    kind: str
    figures: str


_WORDINGS = {
    "better": "{best} is better than {others}.",
    "higher": "{best} ends higher than {others}.",
    "easy": "this opponent is too weak to tell {best} from {others}.",
    "hard": "too few wins to tell {best} from {others}.",
    "few": f"too few seeds to tell {{best}} from {{others}}. "
    f"Train at least {_FEWEST_SEEDS} of each.",
    "close": "too few seeds to tell {best} from {others}.",
}


def findings(ranked: dict[Measure, list[Curve]], groups: dict[str, Conditions]) -> list[str]:
    """`ranked` has each measure's curves, highest first. Verdicts come before the lack of them."""
    found: list[_Finding] = []
    for measure, curves in ranked.items():  # Win rates come first.
        for best, *others in _comparable(curves, groups):
            pairs = math.comb(1 + len(others), 2)
            for other in others:
                tried = [each.kind for each in found if _is_win_rate_of(each, best, other)]
                if measure.metric != RATING:
                    found.append(_finding(best, other, pairs, groups))
                elif (
                    "better" not in tried
                ):  # A second chance to find a difference must be paid for.
                    found.append(_finding(best, other, pairs * (1 + ("close" in tried)), groups))
    together: dict[tuple[Measure, str, str], list[str]] = {}
    for each in sorted(found, key=lambda each: each.kind not in ("better", "higher")):
        others_so_far = together.setdefault((each.measure, each.best, each.kind), [])
        others_so_far.append(f"“{each.other}” ({each.figures})")
    sentences = [
        f"{measure.opening}: {_WORDINGS[kind].format(best=f'“{best}”', others=listed(others))}"
        for (measure, best, kind), others in together.items()
    ]
    if len(groups) > 1:
        return [*sentences, *_unfinished(groups), *_other_games(groups), *_strangers(ranked)]
    is_lone = len(next(iter(ranked.values()))[0].last) < _FEWEST_SEEDS
    return ["There are too few seeds to tell how much runs vary."] * is_lone


def _is_win_rate_of(finding: _Finding, *curves: Curve) -> bool:
    is_same_pair = {finding.best, finding.other} == {curve.group for curve in curves}
    return finding.measure.is_win_rate and is_same_pair


def _comparable(curves: list[Curve], groups: dict[str, Conditions]) -> list[list[Curve]]:
    """The finished groups, apart by the options that they were measured with."""
    by_options: dict[str, list[Curve]] = {}
    for curve in curves:
        if not groups[curve.group].unfinished:
            options = curve.measure.variant or groups[curve.group].options
            by_options.setdefault(options, []).append(curve)
    return list(by_options.values())


def _finding(best: Curve, other: Curve, tests: int, groups: dict[str, Conditions]) -> _Finding:
    measure, ours, theirs = best.measure, best.last.mean(), other.last.mean()
    kind, figures = "few", measure.gap_in_words(ours - theirs)
    if min(len(best.last), len(other.last)) >= _FEWEST_SEEDS:
        p = min(1.0, tests * _p_value(best, other))  # Bonferroni's correction.
        verdict = "better" if measure.is_win_rate or measure.metric == RATING else "higher"
        kind, figures = verdict if p < _SIGNIFICANT else "close", f"{figures}, p = {p:.2g}"
    if groups[best.group].budget != groups[other.group].budget:
        figures += ", each at the end of its own budget"
    is_lopsided = theirs >= _NEARLY_ALL or ours <= 1 - _NEARLY_ALL
    if measure.is_win_rate and kind != "better" and is_lopsided:
        kind, figures = "easy" if ours > 0.5 else "hard", f"they win {ours:.1%} and {theirs:.1%}"
    return _Finding(measure, best.group, other.group, kind, figures)


def _p_value(best: Curve, other: Curve) -> float:
    """Welch's."""
    ours, theirs = ((c.last.mean(), c.spreads(c.last), len(c.last)) for c in (best, other))
    if not (ours[1] or theirs[1]):  # A figure that is the same for all seeds, such as a schedule.
        return float(ours[0] == theirs[0])
    return float(stats.ttest_ind_from_stats(*ours, *theirs, equal_var=False).pvalue)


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
        "Groups with different options of the game are compared only in variants that both were "
        "evaluated on. Give them the same `held_out`, or seat them with `meeplezoo compare`."
    ]


def _strangers(ranked: dict[Measure, list[Curve]]) -> list[str]:
    opponents: dict[str, set[str]] = {}
    for measure, curves in ranked.items():
        for curve in curves if measure.is_win_rate else ():
            opponents.setdefault(curve.group, set()).add(measure.opponent)
    by_opponents: dict[tuple[str, ...], list[str]] = {}
    for group, own in opponents.items():
        by_opponents.setdefault(tuple(sorted(own)), []).append(f"“{group}”")
    return [
        f"{listed(by_opponents[ours])} (against {listed(ours)}) and "
        f"{listed(by_opponents[theirs])} (against {listed(theirs)}) share no opponent, so their "
        "win rates cannot be compared."
        for ours, theirs in itertools.combinations(by_opponents, 2)
        if not set(ours) & set(theirs)
    ]
