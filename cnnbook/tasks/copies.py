"""Group near copies, which a model would recognise from one side of the split on the other."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

# A group that holds more of a class than this would leave too little of it to hold out.
CROWD = 0.8


def copy_groups(
    identities: Sequence[Hashable], evidence: Sequence[np.ndarray], labels: np.ndarray
) -> tuple[np.ndarray, list[int]]:
    """Number the examples so that copies share a number.

    Parameters
    ----------
    identities
        Equal for examples that are the same.
    evidence
        Arrays of the rows that are nearly the same, each shaped (pairs, 2), the surest first.

    Returns
    -------
    groups
        Shaped (examples,).
    uniform
        The classes in which nearly all examples are alike, as from one camera. They could not be
        split, so the evidence that would join them is ignored.
    """
    groups = exact = first_rows(identities)
    members = set(zip(labels.tolist(), exact.tolist(), strict=True))
    sizes = Counter(label for label, _ in members)
    uniform: set[int] = set()
    for pairs in evidence:
        alike = _joined(groups, pairs)
        shares = Counter((label, alike[row]) for label, row in members)
        crowds = [key for key, count in shares.items() if count > max(CROWD * sizes[key[0]], 1)]
        groups = np.where(np.isin(alike, [group for _, group in crowds]), groups, alike)
        uniform.update(label for label, _ in crowds)
    return groups, sorted(uniform)


def _joined(groups: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Merge the groups of each pair of rows. A group is known by its first row."""
    rows = np.arange(len(groups))
    ends = np.concatenate([pairs, np.column_stack([groups, rows])]).T
    links = coo_array((np.ones(ends.shape[1]), ends), shape=(len(rows), len(rows)))
    _, components = connected_components(links, directed=False)
    return first_rows(components.tolist())


def first_rows(keys: Sequence[Hashable]) -> np.ndarray:
    """Give each key the row at which it first occurs."""
    first: dict[Hashable, int] = {}
    return np.array([first.setdefault(key, row) for row, key in enumerate(keys)])
