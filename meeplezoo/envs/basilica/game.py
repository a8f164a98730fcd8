"""Basilica's parts, joined into the contract."""

from meeplezoo.core.contract import Rules
from meeplezoo.core.looks import Looks
from meeplezoo.envs.basilica.bots import players
from meeplezoo.envs.basilica.bots.lookahead import LOOKAHEAD
from meeplezoo.envs.basilica.defaults import TRAINING
from meeplezoo.envs.basilica.features import observation
from meeplezoo.envs.basilica.features.entities import ENTITIES
from meeplezoo.envs.basilica.features.hints import HINTS
from meeplezoo.envs.basilica.features.planes import PLANES
from meeplezoo.envs.basilica.features.symmetries import symmetries
from meeplezoo.envs.basilica.render import choices, drawing, narration, rulebook, text
from meeplezoo.envs.basilica.rules import positions, turns
from meeplezoo.envs.basilica.rules.actions import ACTIONS
from meeplezoo.envs.basilica.rules.pieces import ORDERS
from meeplezoo.envs.basilica.rules.state import STATE

BASILICA = Rules(
    name="basilica_v0",
    state=STATE,
    actions=ACTIONS,
    public_actions=True,
    observation=observation.OBSERVATION,
    configure=positions.configure,
    start=turns.start,
    play=turns.play,
    list_legal=turns.list_legal,
    observe=observation.observe,
    redraw=turns.redraw,
    potential=players.potential,
    write_position=positions.write_position,
    read_position=positions.read_position,
    position_options=positions.position_options,
    as_text=text.as_text,
    secrets=(observation.SECRETS, observation.reveal),
    hints=HINTS,
    policies={"greedy": players.greedy, "expert": players.expert},
    appraise=players.appraise,
    weigh=players.write_priors,
    habits=(tuple(f"{order} orders" for order in ORDERS), turns.habit),
    symmetries=symmetries,
    looks=Looks(
        draw=drawing.draw,
        draw_narrow=drawing.draw_narrow,
        choice=choices.choice,
        consequences=narration.consequences,
        score_unit="points",
        holdings=drawing.holdings,
        scenes=drawing.scenes,
        announcement=narration.announcement,
    ),
    training=TRAINING,
    lookahead=LOOKAHEAD,
    planes=PLANES,
    entities=ENTITIES,
    file_options=("tiles",),
    summary=rulebook.SUMMARY,
)
