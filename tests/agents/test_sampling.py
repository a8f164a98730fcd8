import numpy as np
import pytest
import torch
from scipy import special

from meeplezoo.agents import sample, sampling
from meeplezoo.core.errors import InputError


def as_on_a_device(logits, masks, random):
    noise = random.integers(0, 2**64, len(masks), np.uint64)
    return sampling._on_a_device(torch, torch.tensor(logits), masks, noise)


WAYS = {
    "arrays": sample,
    "tensors": lambda logits, masks, random: sample(
        torch.tensor(logits, requires_grad=True), torch.tensor(masks).bool(), random
    ),
    "wide masks": lambda logits, masks, random: sample(logits, masks * 256.0, random),
    "a device": as_on_a_device,
}


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
@pytest.mark.parametrize("width", [7, 64, 133, 253])
def test_actions_follow_the_softmax_of_the_legal_ones(way, width):
    chance, games = np.random.default_rng(width), 8000
    logits, mask = chance.normal(size=width).astype(np.float32), np.zeros(width, np.int8)
    mask[[0, width - 1, *chance.choice(width, 8)]] = 1
    logits[mask == 0] = np.nan
    policy = special.softmax(np.where(mask, logits, -np.inf))
    masks = np.tile(mask, (games, 1))
    masks[0] = 0
    actions, log_chances = map(np.asarray, way(np.tile(logits, (games, 1)), masks, chance))
    assert (actions[0], log_chances[0]) == (0, 0)
    assert np.bincount(actions[1:], minlength=width) / games == pytest.approx(policy, abs=0.02)
    assert np.exp(log_chances[1:]) == pytest.approx(policy[actions[1:]], rel=1e-4)


@pytest.mark.parametrize(
    ("seed", "zeros"), [(torch.manual_seed, torch.zeros), (np.random.seed, np.zeros)]
)
def test_without_a_generator_it_follows_its_librarys_seed(seed, zeros):
    def drawn(number):
        seed(number)
        return sample(zeros((400, 2)), np.ones((400, 2), np.int8))[0]

    assert type(drawn(0)) is type(zeros(1))
    assert drawn(0).tolist() == drawn(0).tolist() != drawn(1).tolist()
    assert 160 < drawn(0).sum() < 240


def test_other_shapes_and_a_mere_seed_are_refused():
    with pytest.raises(InputError, match=r"\(games, actions\)"):
        sample(np.zeros((2, 3)), np.ones((2, 4)))
    with pytest.raises(InputError, match="must be a generator"):
        sample(np.zeros((2, 3)), np.ones((2, 3)), 0)
