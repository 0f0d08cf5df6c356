"""JSON documents with one thing wrong."""

import copy
import functools
import math
import operator
import random

GONE = object()
VALUES = (
    *(GONE, None, True, 0, -1, 2, 0.5, 1e-320, 1e308, -1e308, 2**63, 10**400, math.nan, math.inf),
    *("", "x", "a\0", "\ud800", "x" * 70_000, "0001-01-01T00:00+14:00", "9999-12-31T23:59-12:00"),
    *("2026-03-01", "event", [], [[]], [1], ["x"], {}, {"x": 1}),
)


def places(document, skip=()):
    """The path to each value, but only to the first two of a list of plain values."""
    if isinstance(document, dict):
        keys = [key for key in document if key not in skip]
    elif isinstance(document, list):
        keys = [n for n, item in enumerate(document) if n < 2 or isinstance(item, dict)]
    else:
        return []
    return [(key, *rest) for key in keys for rest in [(), *places(document[key], skip)]]


def spoiled(document, most, skip=()):
    """Yields up to `most` of (what was changed, the document), the same ones in every run."""
    changes = [(path, value) for path in places(document, skip) for value in VALUES]
    for path, value in random.Random(0).sample(changes, min(most, len(changes))):
        result = copy.deepcopy(document)
        holder = functools.reduce(operator.getitem, path[:-1], result)
        if value is GONE:
            del holder[path[-1]]
        else:
            holder[path[-1]] = value
        yield f"{path} = {value!r:.30}", result
