"""Istanbul's parts, joined into the contract."""

from meeplezoo.core.contract import Rules
from meeplezoo.core.looks import Looks
from meeplezoo.envs.istanbul import (
    heuristics,
    legal,
    observation,
    options,
    positions,
    rules,
    text,
    wording,
)
from meeplezoo.envs.istanbul.actions import ACTIONS
from meeplezoo.envs.istanbul.drawing import draw
from meeplezoo.envs.istanbul.hints import HINTS
from meeplezoo.envs.istanbul.state import STATE
from meeplezoo.envs.istanbul.symmetries import symmetries

ISTANBUL = Rules(
    name="istanbul_v0",
    state=STATE,
    actions=ACTIONS,
    observation=observation.OBSERVATION,
    configure=options.configure,
    start=rules.start,
    play=rules.play,
    list_legal=legal.list_legal,
    observe=observation.observe,
    redraw=rules.redraw,
    potential=heuristics.potential,
    write_position=positions.write_position,
    read_position=positions.read_position,
    position_options=options.position_options,
    as_text=text.as_text,
    secrets=(observation.SECRETS, observation.reveal),
    hints=HINTS,
    policies={"greedy": heuristics.greedy, "expert": heuristics.expert},
    appraise=heuristics.appraise,
    weigh=heuristics.weigh,
    habits=(tuple(f"{source} rubies" for source in rules.RUBY_SOURCES), rules.habit),
    symmetries=symmetries,
    looks=Looks(draw, wording.choice, wording.consequences, wording.SUMMARY, "rubies"),
    training={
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
    },
)
