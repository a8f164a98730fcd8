"""Random number generators that live in the state: SplitMix64 streams of one word each."""

import secrets
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.errors import whole_number
from meeplezoo.core.memory import clear, spare_array

Stream = Any
STREAM = np.dtype([("counter", np.uint64)], align=True)

# Seeds that training may use lie below this, and evaluation's lie at or above it.
FIRST_EVALUATION_SEED = 1 << 63
MAX_SEED = (1 << 64) - 1

_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)


@inline_kernel
def _scrambled(word: Any) -> Any:
    word = (word ^ (word >> np.uint64(30))) * _FIRST_MULTIPLIER
    word = (word ^ (word >> np.uint64(27))) * _SECOND_MULTIPLIER
    return word ^ (word >> np.uint64(31))


@inline_kernel
def derive(seed: Any, label: Any) -> Any:
    """A new seed, unrelated to those of other seeds and other labels."""
    return _scrambled(_scrambled(np.uint64(seed) + _STRIDE) + np.uint64(label) * _STRIDE)


@inline_kernel
def episode_seed(seed: Any, slot: Any, episode: Any) -> Any:
    return derive(derive(seed, slot), episode) >> np.uint64(1)


def derive_all(seeds: ArrayLike, labels: ArrayLike) -> NDArray[np.uint64]:
    """`derive` for Python, over arrays."""
    return derive(np.atleast_1d(np.asarray(seeds, np.uint64)), np.atleast_1d(labels))


def checked_seed(seed: int | None) -> int:
    return secrets.randbits(63) if seed is None else whole_number("seed", seed, 0, MAX_SEED)


@inline_kernel
def scaled(noise: Any, limit: int) -> int:
    """A whole number from 0 to `limit - 1`, from a random word."""
    return np.int64((noise >> np.uint64(32)) * np.uint64(limit) >> np.uint64(32))  # type: ignore[return-value]


@inline_kernel
def next_word(stream: Stream) -> Any:
    stream.counter += _STRIDE
    return _scrambled(stream.counter)


@inline_kernel
def below(stream: Stream, limit: int) -> int:
    """A random whole number from 0 to `limit - 1`.

    :param stream: `state.dice` or `state.shuffles`.
    """
    return scaled(next_word(stream), limit)


@inline_kernel
def fraction(stream: Stream) -> float:
    return below(stream, 1 << 30) / (1 << 30)


@kernel
def shuffle(stream: Stream, pile: Any, start: int, stop: int) -> None:
    """Put `pile[start:stop]` in a random order, in place.

    :param stream: usually `state.shuffles`.
    :param pile: a field of the state with one axis.
    """
    for index in range(stop - 1, start, -1):
        other = start + below(stream, index - start + 1)
        pile[index], pile[other] = pile[other], pile[index]


@kernel
def shuffle_afresh(stream: Stream, pile: Any, start: int, stop: int) -> None:
    """As `shuffle`, but the result owes nothing to the old order, as `redraw` needs.

    The entries must be from 0 to 127.
    """
    copies = spare_array(128, pile[0])
    clear(copies)
    for index in range(start, stop):
        copies[pile[index]] += 1
    item = 0
    for index in range(start, stop):
        while copies[item] == 0:
            item += 1
        pile[index] = item
        copies[item] -= 1
    shuffle(stream, pile, start, stop)
