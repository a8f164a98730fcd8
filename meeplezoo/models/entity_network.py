"""The network `entities`, which knows no game."""

from collections.abc import Sequence

from torch import Tensor

from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import truth, whole_number
from meeplezoo.models.entity_layers import ActionScorer, EntityEncoder
from meeplezoo.models.layers import WIDEST, linear, precisely, trunk_of
from meeplezoo.models.networks import Network, register_network


class EntityNetwork(Network):
    """
    :param width: of the vector of each thing and each action.
    :param widths: of the trunk, which reads the summary of the position.
    :param hints: each action also reads its preview.
    """

    entities = True

    def __init__(
        self, rules: Rules, width: int = 64, widths: Sequence[int] = (192, 128), hints: bool = False
    ) -> None:
        self.hints = truth("hints", hints)
        super().__init__(rules)
        self.encoder = EntityEncoder(self, whole_number("width", width, 1, WIDEST))
        self.trunk = trunk_of(self.encoder.summary_size, widths, normalised=True)
        self.scorer = ActionScorer(self, widths[-1], width)
        self.value = linear(widths[-1], 1, 0.3)
        #: Much of a position's value is a sum over its things, which layer norm would blur.
        self.summed_value = linear(self.encoder.summary_size, 1, 0.05)

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        things, summary = self.encoder(observations)
        hidden = self.trunk(summary)
        values = precisely(self.value, hidden) + precisely(self.summed_value, summary)
        return self.scorer(observations, masks, things, hidden), values


register_network("entities", EntityNetwork)
