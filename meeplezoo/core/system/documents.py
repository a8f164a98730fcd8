"""Checked reading of JSON-like documents: positions, records and checkpoint headers."""

from collections.abc import Mapping, Sequence
from typing import Any

from meeplezoo.core.errors import InputError, one_of, shown, truth, unknown, whole_number

REQUIRED: Any = object()


class Document:
    """One JSON object. Every error names the path of the field at fault."""

    def __init__(self, fields: Any, name: str) -> None:
        if not isinstance(fields, Mapping):
            raise InputError(f"{name} must be an object with named fields, not {shown(fields)}")
        self.name = name
        self.fields = fields
        self._asked: list[str] = []

    def has(self, key: str) -> bool:
        self._asked.append(key)
        return self.fields.get(key) is not None

    def get(self, key: str, default: Any = REQUIRED) -> Any:
        if self.has(key):
            return self.fields[key]
        if default is REQUIRED:
            raise InputError(f"{self.name} has no {key!r}")
        return default

    def path(self, key: str) -> str:
        return f"{self.name}.{key}"

    def integer(self, key: str, low: int, high: int, default: Any = REQUIRED) -> int:
        return whole_number(self.path(key), self.get(key, default), low, high)

    def flag(self, key: str, default: bool = False) -> bool:
        return truth(self.path(key), self.get(key, default))

    def choice(self, key: str, names: Sequence[str], default: Any = REQUIRED) -> int:
        """The index in `names` of the field's text."""
        return names.index(one_of(self.path(key), self.get(key, default), names))

    def text(self, key: str) -> str:
        value = self.get(key)
        if not isinstance(value, str):
            raise InputError(f"{self.path(key)} must be text, not {shown(value)}")
        return value

    def entries(self, key: str, least: int, most: int, default: Any = REQUIRED) -> list[Any]:
        values = self.get(key, default)
        if not isinstance(values, list | tuple) or not least <= len(values) <= most:
            count = least if least == most else f"{least} to {most}"
            raise InputError(f"{self.path(key)} must list {count} entries, not {shown(values)}")
        return list(values)

    def integers(
        self, key: str, count: tuple[int, int], low: int, high: int, default: Any = REQUIRED
    ) -> list[int]:
        values = self.entries(key, *count, default)
        return [whole_number(f"each of {self.path(key)}", value, low, high) for value in values]

    def choices(self, key: str, names: Sequence[str], most: int) -> list[int]:
        values = self.entries(key, 0, most, [])
        return [names.index(one_of(f"entry in {self.path(key)}", v, names)) for v in values]

    def part(self, key: str) -> "Document":
        return Document(self.get(key, {}), self.path(key))

    def check_format(self, newest: int) -> int:
        version = self.integer("format", 1, 1_000_000)
        if version > newest:
            raise InputError(
                f"{self.name} has format {version}, and this meeplezoo reads up to {newest}; "
                "upgrade meeplezoo to open it"
            )
        return version

    def require(self, holds: object, complaint: str) -> None:
        if not holds:
            raise InputError(f"{self.name}: {complaint}")

    def refuse_other_fields(self) -> None:
        for key in self.fields:
            if key not in self._asked:
                raise unknown(f"field in {self.name}:", key, dict.fromkeys(self._asked))
