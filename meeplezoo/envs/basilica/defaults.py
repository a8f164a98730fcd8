"""Basilica's flags and tuned training settings. `--help` reads these, so they load no compiler."""

from typing import Any

from meeplezoo.core.options import Flag

FLAGS = (Flag("--tiles", "tiles", "CSV", "a tile set"),)

TRAINING: dict[str, Any] = {
    "network": "previews",
    "network_options": {
        "widths": [256, 256, 128],
        "action_width": 72,
        "direct": False,
        "query": True,
        "normalised": True,
        "leaky": True,
    },
    "optimizer": "soap",
    "minibatch": 1024,
    "learning_rate": 4e-3,
    "gae_lambda": 0.8,
    "zero_sum": True,
    "keep": 0.35,
    "entropy": 0.06,
    "shaping": 4.0,
    "shaping_fade": 1.0,
}
LOOKAHEAD_TRAINING: dict[str, Any] = {"games": 1024, "epochs": 2}
TUNED = {"ppo": TRAINING, "lookahead": LOOKAHEAD_TRAINING}
