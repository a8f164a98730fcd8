"""Stored JSON as typed values."""

from typing import Annotated, Any, TypeVar

import msgspec

from meeplezoo.core.errors import InputError, printable

Value = TypeVar("Value")

Count = Annotated[int, msgspec.Meta(ge=0, le=2**62)]
Amount = Annotated[float, msgspec.Meta(ge=0, le=1e12)]


def parsed(stored: Any, kind: type[Value], source: str) -> Value:
    """The error gives the place of the field at fault."""
    try:
        return msgspec.convert(stored, kind)
    except msgspec.ValidationError as error:
        raise InputError(printable(f"{source} is damaged: {error}")) from None
