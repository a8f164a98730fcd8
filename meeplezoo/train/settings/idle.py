"""A setting that was asked for takes effect, or the user is told. Only new runs are checked."""

from meeplezoo.core.errors import InputError
from meeplezoo.train.distributed import warn
from meeplezoo.train.settings.common import Settings
from meeplezoo.train.settings.fields import descriptions


def refuse_empty_names(wanted: Settings) -> None:
    """They come from a shell variable that is not set."""
    for name, description in descriptions(type(wanted)).items():
        if (description.names_agents or name == "starts") and getattr(wanted, name) == "":
            raise InputError(f"{name} is empty; name one, or leave the setting out")


def check_idle_settings(settings: Settings, wanted: Settings, named: set[str]) -> None:
    """Where the cause was itself set to zero, as in a sweep, a warning is enough."""
    for names, cause in settings.idle_settings():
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
