"""Istanbul's parts, joined into the contract."""

import dataclasses

from meeplezoo.core.contract import Rules
from meeplezoo.core.looks import Looks
from meeplezoo.envs.istanbul.bots import players
from meeplezoo.envs.istanbul.bots.lookahead import LOOKAHEAD
from meeplezoo.envs.istanbul.defaults import TRAINING
from meeplezoo.envs.istanbul.features import observation, previews, previews_v0
from meeplezoo.envs.istanbul.features.entities import ENTITIES
from meeplezoo.envs.istanbul.features.hints import hints_with
from meeplezoo.envs.istanbul.features.planes import PLANES
from meeplezoo.envs.istanbul.features.symmetries import symmetries
from meeplezoo.envs.istanbul.render import choices, drawing, narration, rulebook, text
from meeplezoo.envs.istanbul.rules import legal, options, positions, turns
from meeplezoo.envs.istanbul.rules.actions import ACTIONS
from meeplezoo.envs.istanbul.rules.state import STATE

ISTANBUL_V1 = Rules(
    name="istanbul_v1",
    state=STATE,
    actions=ACTIONS,
    public_actions=True,
    observation=observation.OBSERVATION,
    configure=options.configure,
    start=turns.start_of(1),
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
    hints=hints_with(previews.preview),
    policies={"greedy": players.greedy, "expert": players.expert},
    appraise=players.appraise,
    weigh=players.write_priors,
    habits=(tuple(f"{source} rubies" for source in turns.RUBY_SOURCES), turns.habit),
    symmetries=symmetries,
    looks=Looks(
        draw=drawing.draw,
        draw_narrow=drawing.draw_narrow,
        choice=choices.choice,
        consequences=narration.consequences,
        score_unit="rubies",
        holdings=drawing.holdings,
        scenes=drawing.scenes,
        announcement=narration.announcement,
        private_consequences=narration.cards_drawn,
    ),
    training=TRAINING,
    lookahead=LOOKAHEAD,
    planes=PLANES,
    entities=ENTITIES,
    summary=rulebook.SUMMARY,
)

ISTANBUL_V0 = dataclasses.replace(
    ISTANBUL_V1, name="istanbul_v0", start=turns.start_of(0), hints=hints_with(previews_v0.preview)
)
