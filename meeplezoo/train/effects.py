"""A setting that was asked for takes effect, or the user is told. Only new runs are checked."""

from collections.abc import Iterator
from typing import NamedTuple

from meeplezoo.core.errors import InputError
from meeplezoo.core.system.terminal import remark
from meeplezoo.train import distributed
from meeplezoo.train.fields import descriptions
from meeplezoo.train.settings import Settings, in_use


class _Idle(NamedTuple):
    """Settings that have no effect, because of the value of another."""

    names: tuple[str, ...]
    cause: str


def refuse_meaningless(wanted: Settings, named: set[str]) -> None:
    """Another algorithm's settings, and empty names, as from a shell variable that is not set."""
    for name in sorted(named - in_use(wanted).keys()):
        owner = descriptions(type(wanted))[name].of
        raise InputError(f"{name} is a setting of {owner}, not of {wanted.algorithm}")
    for name in ("teacher", "start_from", "starts"):
        if getattr(wanted, name) == "":
            raise InputError(f"{name} is empty; name one, or leave the setting out")


def check(settings: Settings, wanted: Settings, named: set[str]) -> None:
    """Where the cause was itself set to zero, as in a sweep, a warning is enough."""
    for names, cause in _idle_settings(settings):
        value = getattr(settings, cause)
        for name in sorted(named.intersection(names)):
            if getattr(settings, name) in (None, []) or getattr(settings, name) is False:
                continue  # It asks for nothing.
            if value is None:
                raise InputError(f"{name} has no effect without {cause}")
            if cause not in named:
                raise InputError(f"{name} has no effect with {cause}={value}, the default here")
            warn(f"{name} has no effect with {cause}={value}")
    if settings.league and "league" in named and not (settings.opponents or settings.past_selves):
        raise InputError("league has no effect without opponents or past_selves")
    for option in wanted.options:
        if settings.variants and all(option in variant for variant in settings.variants):
            warn(f"the option {option} has no effect, since each of variants sets its own")


def warn(text: str) -> None:
    if distributed.is_first_rank():
        remark(f"meeplezoo: {text}")


def _idle_settings(settings: Settings) -> Iterator[_Idle]:
    if settings.starts is None:
        yield _Idle(("start_share",), "starts")
    elif settings.start_share == 0:
        yield _Idle(("starts",), "start_share")
    if settings.league == 0:
        yield _Idle(("opponents", "past_selves"), "league")
    if settings.evaluation_games == 0:
        yield _Idle(("evaluate_against",), "evaluation_games")
    if settings.algorithm == "ppo":
        yield from _idle_settings_of_ppo(settings)


def _idle_settings_of_ppo(settings: Settings) -> Iterator[_Idle]:
    if settings.teacher is None:
        yield _Idle(("teaching", "teacher_temperature"), "teacher")
    elif settings.teaching == 0:
        yield _Idle(("teacher", "teacher_temperature"), "teaching")
    elif settings.teaching == 1:
        yield _Idle(("entropy", "clip_range"), "teaching")
    if settings.shaping == 0:
        yield _Idle(("shaping_fade",), "shaping")
    elif settings.schedule == "constant":
        yield _Idle(("shaping_fade",), "schedule")
