"""Istanbul's parts, joined into the contract."""

from meeplezoo.core.contract import Rules
from meeplezoo.core.looks import Looks
from meeplezoo.envs.istanbul.bots import players
from meeplezoo.envs.istanbul.features import observation
from meeplezoo.envs.istanbul.features.hints import HINTS
from meeplezoo.envs.istanbul.features.symmetries import symmetries
from meeplezoo.envs.istanbul.render import narration, text
from meeplezoo.envs.istanbul.render.drawing import draw
from meeplezoo.envs.istanbul.rules import legal, options, positions, turns
from meeplezoo.envs.istanbul.rules.actions import ACTIONS
from meeplezoo.envs.istanbul.rules.state import STATE

ISTANBUL = Rules(
    name="istanbul_v0",
    state=STATE,
    actions=ACTIONS,
    observation=observation.OBSERVATION,
    configure=options.configure,
    start=turns.start,
    play=turns.play,
    list_legal=legal.list_legal,
    observe=observation.observe,
    redraw=turns.redraw,
    potential=players.potential,
    write_position=positions.write_position,
    read_position=positions.read_position,
    position_options=options.position_options,
    as_text=text.as_text,
    secrets=(observation.SECRETS, observation.reveal),
    hints=HINTS,
    policies={"greedy": players.greedy, "expert": players.expert},
    appraise=players.appraise,
    weigh=players.weigh,
    habits=(tuple(f"{source} rubies" for source in turns.RUBY_SOURCES), turns.habit),
    symmetries=symmetries,
    looks=Looks(draw, narration.choice, narration.consequences, narration.SUMMARY, "rubies"),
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
