"""Basilica's parts, joined into the contract."""

from meeplezoo.core.contract import Rules
from meeplezoo.core.looks import Looks
from meeplezoo.envs.basilica import heuristics, observation, positions, rules, text, wording
from meeplezoo.envs.basilica.actions import ACTIONS
from meeplezoo.envs.basilica.drawing import draw
from meeplezoo.envs.basilica.hints import HINTS
from meeplezoo.envs.basilica.pieces import ORDERS
from meeplezoo.envs.basilica.state import STATE
from meeplezoo.envs.basilica.symmetries import symmetries

BASILICA = Rules(
    name="basilica_v0",
    state=STATE,
    actions=ACTIONS,
    observation=observation.OBSERVATION,
    configure=positions.configure,
    start=rules.start,
    play=rules.play,
    list_legal=rules.list_legal,
    observe=observation.observe,
    redraw=rules.redraw,
    potential=heuristics.potential,
    write_position=positions.write_position,
    read_position=positions.read_position,
    position_options=positions.position_options,
    as_text=text.as_text,
    secrets=(observation.SECRETS, observation.reveal),
    hints=HINTS,
    policies={"greedy": heuristics.greedy, "expert": heuristics.expert},
    appraise=heuristics.appraise,
    weigh=heuristics.weigh,
    habits=(tuple(f"{order} orders" for order in ORDERS), rules.habit),
    symmetries=symmetries,
    looks=Looks(draw, wording.choice, wording.consequences, wording.SUMMARY, "points"),
    training={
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
        "minibatch": 2048,
        "learning_rate": 4e-3,
        "gae_lambda": 0.8,
        "entropy": 0.03,
        "shaping": 2.0,
        "shaping_fade": 1.0,
    },
)
