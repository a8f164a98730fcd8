"""Gumbel AlphaZero (Danihelka and others, 2022): a network learns what its own search finds.

It imports only public names, so a copy of it works outside the package.
"""

import numpy as np
import torch

from meeplezoo.agents import gumbel_search
from meeplezoo.models import Network
from meeplezoo.train import Algorithm, Games, Transition, turn_aware_advantages
from meeplezoo.train.algorithms.alphazero.settings import AlphaZeroSettings

_ILLEGAL_LOGIT = -1e4
_MARGIN_MEMORY = 0.9


class AlphaZero(Algorithm):
    settings_class = AlphaZeroSettings
    settings: AlphaZeroSettings
    saved = ("buffer", "stored", "usual_margin")

    def __init__(self, network: Network, games: Games, settings: AlphaZeroSettings) -> None:
        super().__init__(network, games, settings)
        observations, masks = games.observe()
        size = settings.buffer
        #: A ring, in which the newest decisions replace the oldest.
        self.buffer: dict[str, np.ndarray] = {
            "observations": np.zeros((size, observations.shape[1]), np.int8),
            "masks": np.zeros((size, masks.shape[1]), np.bool_),
            "policies": np.zeros((size, masks.shape[1]), np.float16),
            "values": np.zeros(size, np.float32),
        }
        #: The decisions that have ever been put into it.
        self.stored = 0
        #: A running mean of the size of final leads, since every game has a scale of its own.
        self.usual_margin = 0.0
        self.symmetries = games.symmetries()
        gumbel_search(games.batches[0], self.infer, 2, 0)  # Compiles, before the clock starts.

    def collect(self) -> None:
        steps = []
        for _ in range(self.settings.rollout):
            observations, masks = self.games.observe()
            actions, policies, values = self.search()
            steps.append((observations, masks, policies, values, *self.games.step(actions)))
        observations, masks, policies, values, *played = map(np.stack, zip(*steps, strict=True))
        rollout = Transition(*played)  # Each array is now (steps, games, ...).
        targets = self.value_targets(rollout, values)
        self.store(observations=observations, masks=masks, policies=policies, values=targets)

    def search(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each game: the action to play, the improved policy, and the deciding seat's value."""
        seed = int(self.random.integers(2**62))
        results = [
            gumbel_search(batch, self.infer, self.settings.simulations, seed + number)
            for number, batch in enumerate(self.games.batches)
        ]
        return (
            np.concatenate([result.actions for result in results]),
            np.concatenate([result.policy for result in results]),
            np.concatenate([result.values for result in results]),
        )

    def value_targets(self, rollout: Transition, values: np.ndarray) -> np.ndarray:
        """Lambda-returns along each seat's own decisions, bootstrapped from the search's values.

        So a long game teaches before it ends. A truncated game counts as finished.
        """
        unknown = np.full((len(self.games), self.games.seats), np.nan)
        advantages = turn_aware_advantages(
            rewards=self.rewards(rollout) + self.standings(rollout),
            values=values,
            players=rollout.players,
            ended=rollout.ended,
            last_values=unknown,
            gamma=self.settings.gamma,
            gae_lambda=self.settings.value_lambda,
        )
        # Only the search tells what a position is worth where the league chose the move, and
        # at a seat's last decision in the rollout.
        return values + np.where(rollout.own, np.nan_to_num(advantages), 0)

    def rewards(self, rollout: Transition) -> np.ndarray:
        """The result, mixed with the final lead, which tells a weak player far more."""
        final_leads = rollout.leads * rollout.ended[..., None]
        if not final_leads.any():
            return rollout.rewards
        size = float(np.abs(final_leads[final_leads != 0]).mean())
        memory = _MARGIN_MEMORY if self.usual_margin else 0.0
        self.usual_margin = memory * self.usual_margin + (1 - memory) * size
        share = self.settings.margin * (1 - self.progress)
        return (1 - share) * rollout.rewards + share * np.tanh(final_leads / self.usual_margin)

    def standings(self, rollout: Transition) -> np.ndarray:
        """What the discount takes from the future, each decision is paid by its seat's lead.

        So a value is a weighted mean of the coming leads and the result, and an early point counts.
        """
        decides = rollout.players[..., None] == np.arange(self.games.seats)
        leads = np.tanh(rollout.leads / (1 + self.usual_margin))
        return (1 - self.settings.gamma) * decides * leads

    def store(self, **columns: np.ndarray) -> None:
        count = self.settings.rollout * len(self.games)
        rows = (self.stored + np.arange(count)) % self.settings.buffer
        for name, column in columns.items():
            self.buffer[name][rows] = column.reshape(count, *column.shape[2:])
        self.stored += count

    def update(self) -> None:
        """Each decision is drawn `epochs` times on average, before it leaves the buffer."""
        settings = self.settings
        draws = settings.epochs * settings.rollout * len(self.games)
        for _ in range(max(1, draws // settings.minibatch)):
            observations, masks, policies, targets = self.draw_minibatch()
            logits, values, *_ = self.network(observations, masks)
            log_policy = torch.where(masks, logits, _ILLEGAL_LOGIT).log_softmax(1)
            policy_loss = -(policies * log_policy).sum(1).mean()
            value_loss = (values - targets).square().mean()
            loss = policy_loss + settings.value_weight * value_loss
            self.learn(loss)
            self.log(loss=loss, policy_loss=policy_loss, value_loss=value_loss)

    def draw_minibatch(self) -> list[torch.Tensor]:
        """Random decisions from the buffer, seen through a random one of the game's symmetries."""
        filled = min(self.stored, self.settings.buffer)
        rows = self.random.integers(filled, size=self.settings.minibatch)
        symmetry = self.symmetries[self.random.integers(len(self.symmetries))]
        columns = (
            self.buffer["observations"][rows].take(symmetry.observation, axis=1),
            self.buffer["masks"][rows].take(symmetry.actions, axis=1),
            self.buffer["policies"][rows].take(symmetry.actions, axis=1).astype(np.float32),
            self.buffer["values"][rows],
        )
        return [torch.from_numpy(column).to(self.device, non_blocking=True) for column in columns]
