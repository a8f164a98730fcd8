"""The variants of a game's options that a run trains on, and names for them."""

import json
import zlib
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from meeplezoo.core.contract import Rules, Setup
    from meeplezoo.train.settings.common import Settings

_LONGEST_VALUE = 24


def setups_of(rules: "Rules", settings: "Settings") -> list["Setup"]:
    return [rules.setup(**settings.options | variant) for variant in settings.variants or [{}]]


def variant_labels(variants: Sequence[Mapping[str, Any]]) -> list[str]:
    """By the options in which they differ, such as "layout=long". All are empty if none do."""
    names = dict.fromkeys(name for variant in variants for name in variant)
    differing = [
        name for name in names if any(v.get(name) != variants[0].get(name) for v in variants)
    ]
    return [",".join(f"{n}={_briefly(variant.get(n))}" for n in differing) for variant in variants]


def _briefly(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, sort_keys=True)
    return text if len(text) <= _LONGEST_VALUE else f"custom-{zlib.crc32(text.encode()):08x}"
