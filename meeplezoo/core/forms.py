"""The form of an observation: flat, flat with hints, or in the shape of the board."""

from typing import NamedTuple


class Form(NamedTuple):
    """Users give it as two arguments. `Rules.layout` refuses both at once."""

    hints: bool
    planes: bool


FLAT = Form(hints=False, planes=False)
WITH_HINTS = Form(hints=True, planes=False)
AS_PLANES = Form(hints=False, planes=True)
