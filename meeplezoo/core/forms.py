"""The form of an observation: flat, in the shape of the board, or as entities."""

from typing import Any, NamedTuple


class Form(NamedTuple):
    """Users give it as three arguments. `Rules.layout` refuses planes with either other."""

    hints: bool = False
    planes: bool = False
    entities: bool = False

    @classmethod
    def of(cls, reader: Any) -> "Form":
        """By the attributes of a batch, a network or a user's player."""
        return cls(*(bool(getattr(reader, name, False)) for name in cls._fields))

    def __str__(self) -> str:
        return (
            ", ".join(f"{name}=True" for name in self._fields if getattr(self, name))
            or "hints=False"
        )


FLAT = Form()
WITH_HINTS = Form(hints=True)
AS_PLANES = Form(planes=True)
AS_ENTITIES = Form(entities=True)
AS_ENTITIES_WITH_HINTS = Form(hints=True, entities=True)
