"""Changes a JSON document at random."""

import copy

from hypothesis import strategies as st

JUNK = st.sampled_from(
    [
        None,
        True,
        -1,
        0,
        1,
        2,
        3,
        5,
        7,
        12,
        16,
        127,
        128,
        10**6,
        2**64,
        0.5,
        float("nan"),
        "",
        "a1",
        [],
        {},
        [[]],
    ]
)


def _paths(value, path=()):
    keys = (
        value
        if isinstance(value, dict)
        else range(min(len(value), 4))
        if isinstance(value, list)
        else ()
    )
    for key in keys:
        yield (*path, key)
        yield from _paths(value[key], (*path, key))


def _holder(document, path):
    for key in path[:-1]:
        document = document[key]
    return document


def damaged(data, document, relatives=()):
    """Fields are dropped, get junk, or get the value that they have in a related document."""
    document = copy.deepcopy(document)
    for _ in range(data.draw(st.integers(1, 2))):
        path = data.draw(st.sampled_from(list(_paths(document))))
        holder, how = _holder(document, path), data.draw(st.sampled_from(["swap", "junk", "drop"]))
        if how == "drop":
            del holder[path[-1]]
            continue
        value = data.draw(JUNK)
        if how == "swap" and relatives:
            relative = relatives[data.draw(st.integers(0, len(relatives) - 1))]
            if path in _paths(relative):
                value = _holder(relative, path)[path[-1]]
        holder[path[-1]] = copy.deepcopy(value)
    return document
