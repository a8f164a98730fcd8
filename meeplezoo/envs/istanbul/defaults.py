"""Istanbul's flags and tuned training settings. `--help` reads these, so they load no compiler."""

import re
from typing import Any

from meeplezoo.core.options import Flag, integer


def _layout(text: str) -> str | list[int]:
    numbers = re.fullmatch(r"[\d\s,/]{1,200}", text, re.ASCII)
    return [int(number) for number in re.findall(r"\d+", text)] if numbers else text


FLAGS = (
    Flag("--layout", "layout", "LAYOUT", "a name, or numbers joined by commas", _layout),
    Flag("--max-rounds", "max_rounds", "N", "truncate after this many rounds", integer),
)

TRAINING: dict[str, Any] = {
    "network": "previews",
    "network_options": {
        "widths": [256, 256],
        "action_width": 32,
        "query": True,
        "normalised": True,
        "leaky": True,
    },
    "optimizer": "soap",
    "minibatch": 2048,
    "learning_rate": 3e-3,
    "gamma": 0.99,
    "shaping": 2.0,
    "shaping_fade": 0.9,
}
LOOKAHEAD_TRAINING: dict[str, Any] = {
    "network_options": {"width": 128},
    "rollout": 64,
    "td_lambda": 0.5,
    "exploration": 0.015,
}
TUNED = {"ppo": TRAINING, "lookahead": LOOKAHEAD_TRAINING}
