"""The network `general`: a value network that knows nothing of any one game."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from meeplezoo.core.compiling import entry
from meeplezoo.core.contract import Rules, Setup
from meeplezoo.core.errors import InputError, truth
from meeplezoo.core.memory import clear, spare_array
from meeplezoo.models.networks import register_network
from meeplezoo.models.value.general_inputs import (
    Extras,
    encoding_of,
    general_evaluator,
    has_groups,
)
from meeplezoo.models.value.inputs import Evaluator
from meeplezoo.models.value.kernel import Weights
from meeplezoo.models.value.network import ValueNetwork
from meeplezoo.models.value.sparse import SparseBatch

_VALUE_OF_A_WIN = 0.5
# The lead tells a learner far more than the result does, but it is the result that counts. The two
# weigh the same after this many games for each entry of the observation.
_GAMES_PER_ENTRY = 5000
_GAMES_REMEMBERED = 500
# Hundreds of the observation's entries move a unit at once, and most say little about one group.
# So their rows learn more slowly than the groups' own.
_WHOLE_SCALE, _CONTEXT_SCALE = 0.25, 0.05
# The groups' units drift towards silence, and one that is never on cannot learn its way back.
_LEAST_MEAN_SUM = -0.3


class GeneralNetwork(ValueNetwork):
    """It reads the observation and the groups on the board, and corrects the lead in score.

    :param cells: it has weights for each cell of the board too. Without them, it knows the board
        by its groups alone, and each of them also tells what lies within its reach.
    :param lead: it also reads the lead in score, so it can tell a safe game from a close one.
    """

    #: The games that it has seen end, and the mean square of their recent leads.
    games: Tensor
    squared_lead: Tensor
    #: Of each weight of the table `whole`.
    scales: Tensor

    def __init__(
        self,
        rules: Rules,
        width: int = 64,
        part_width: int = 64,
        mixing_width: int = 64,
        cells: bool = True,
        lead: bool = False,
    ) -> None:
        self._extras = Extras(reach=not truth("cells", cells), lead=truth("lead", lead))
        if not cells and not has_groups(rules):
            raise InputError(f"general finds no groups in {rules.name}, so it needs the cells")
        super().__init__(rules, width, part_width if has_groups(rules) else 0, mixing_width)
        scales = torch.full(self.whole.shape, _WHOLE_SCALE)
        scales[:, width:] = _CONTEXT_SCALE
        if self.part_width and rules.planes:  # Groups share weights over the suits; cells do not.
            scales[rules.planes.site_entries.ravel()] *= cells / len(rules.planes.suit_entries)
        self.register_buffer("scales", scales, persistent=False)
        self.register_buffer("games", torch.zeros(()))
        self.register_buffer("squared_lead", torch.zeros(()))
        self._means: Tensor | None = None
        self._symmetries = np.arange(rules.observation.size, dtype=np.uint16)[None]

    def evaluator_of(self, rules: Rules) -> Evaluator:
        return general_evaluator(rules, self._extras)

    def rows_and_bias(self) -> tuple[Tensor, Tensor]:
        rows = self.whole * self.scales
        if self._means is None:
            return rows, self.first_bias
        return rows, self.first_bias - self._at_means(self._means, rows)

    def _at_means(self, means: Tensor, rows: Tensor) -> Tensor:
        of_whole, of_part = means.split([len(rows), len(self.part)])
        return of_whole @ rows + nn.functional.pad(of_part @ self.part, (self.width, 0))

    @contextlib.contextmanager
    def centred(self, mean_inputs: NDArray[np.float32]) -> Iterator[None]:
        """Within it the values are the same, but `first_bias` is the sum at the mean inputs.

        Many inputs are nearly always on. Otherwise each step of Adam would move all their rows the
        same way. That jolt drowns what the rare inputs have to teach, and kills units for good.
        """
        means = torch.from_numpy(mean_inputs).to(self.whole.device)
        with torch.no_grad():
            self.first_bias.add_(self._at_means(means, self.rows_and_bias()[0]))
        self._means = means
        try:
            yield
        finally:
            with torch.no_grad():
                self.first_bias.copy_(self.rows_and_bias()[1])
            self._means = None

    @torch.no_grad()
    def keep_units_alive(self) -> None:
        """Call it after each step of the optimiser, while the network is `centred`."""
        self.first_bias[self.width :].clamp_(min=_LEAST_MEAN_SUM)

    def augment_for(self, setups: list[Setup]) -> None:
        """From now on, minibatches hold twins under the symmetries that all these share."""
        if self.rules.symmetries is not None:
            by_setup = []
            for setup in setups:
                symmetries = self.rules.symmetries(self.rules.record(setup.blank))
                by_setup.append({tuple(symmetry.observation) for symmetry in symmetries})
            shared = set.intersection(*by_setup)
            self._symmetries = np.array(sorted(shared), np.uint16)

    def batch_of(
        self,
        records: NDArray[Any],
        rows: NDArray[np.int64],
        random: np.random.Generator,
        spent: SparseBatch | None = None,
    ) -> SparseBatch:
        if spent is None or len(inputs := spent.records) < len(rows):
            inputs = np.empty(len(rows), self.lookahead.inputs)
        chosen = random.integers(len(self._symmetries), size=len(rows))
        _encoder(self.rules, self._extras)(records, rows, self._symmetries, chosen, inputs)
        return SparseBatch(inputs, np.arange(len(rows)))

    def count_games(self, count: int, squared_leads: float) -> None:
        """Leads grow with skill, so their unit follows them. `squared_leads` is a sum."""
        if count:
            kept = math.exp(-count / _GAMES_REMEMBERED) if self.games else 0.0
            self.squared_lead.mul_(kept).add_((1 - kept) * squared_leads / count)
            self.games.add_(count)

    def compiled_weights(self) -> Weights:
        usual_lead = math.sqrt(max(0.0, float(self.squared_lead)))
        experience = max(0.0, float(self.games)) / (_GAMES_PER_ENTRY * self.rules.observation.size)
        share_of_lead = 1 / (1 + experience) if usual_lead else 0.0
        weights = super().compiled_weights()
        return weights._replace(
            payoff_weight=_VALUE_OF_A_WIN * (1 - share_of_lead),
            lead_weight=_VALUE_OF_A_WIN * share_of_lead / max(1.0, usual_lead),
        )


@functools.cache
def _encoder(rules: Rules, extras: Extras) -> Callable[..., None]:
    encoding = encoding_of(rules, extras)
    encode, room, size = encoding.encode, encoding.room, rules.observation.size

    @entry
    def encode_twins(records: Any, rows: Any, symmetries: Any, chosen: Any, inputs: Any) -> None:
        twin, zeros = spare_array(room, np.int8(0)), spare_array(room, np.int8(0))
        for index in range(len(rows)):
            clear(zeros)
            record, symmetry = records[rows[index]], symmetries[chosen[index]]
            for place in range(size):
                twin[place] = record.seen[symmetry[place]]
            for place in range(size, room):
                twin[place] = record.seen[place]
            encode(twin, zeros, inputs[index])
            inputs[index].estimate = record.estimate

    return encode_twins


register_network("general", GeneralNetwork)
