"""Choose the examples to hold out of training, keeping copies together."""

from collections import defaultdict

import numpy as np

from cnnbook.files.dataset import Dataset

HELD_OUT_SHARE = 0.2


def split(
    dataset: Dataset, labels: np.ndarray, groups: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Give the rows to train on and those to hold out, shuffled.

    A source's own split is used as it is. Otherwise a fifth of each class is held out, as nearly as
    its groups allow. No group is then divided, and every class appears on both sides.
    """
    order = np.random.default_rng(seed).permutation(len(groups))
    held_out = np.array(dataset.held_out)
    if not held_out.any():
        held_out = _at_random(dataset, labels.tolist(), groups.tolist(), order)
    return order[~held_out[order]], order[held_out[order]]


def _at_random(
    dataset: Dataset, labels: list[int], groups: list[int], order: np.ndarray
) -> np.ndarray:
    # StratifiedGroupKFold is far slower, and can leave a small class on one side.
    sizes: list[dict[int, int]] = [defaultdict(int) for _ in range(max(labels) + 1)]
    # Groups are met in the order of one member each, so that a big group is not likelier to lead.
    rank = dict(zip(groups, order, strict=True))
    for row in sorted(range(len(groups)), key=lambda row: rank[groups[row]]):
        sizes[labels[row]][groups[row]] += 1
    held_out: dict[int, bool] = {}
    # A group with mixed labels is placed by its smallest class, which has the least choice.
    for of_class in sorted(sizes, key=len):
        _place(of_class, held_out)
    if lacking := [n for n, each in enumerate(sizes) if len({held_out[key] for key in each}) < 2]:
        raise dataset.too_small(lacking)
    return np.array([held_out[group] for group in groups])


def _place(sizes: dict[int, int], held_out: dict[int, bool]) -> None:
    """Decide in ``held_out`` the side of each of one class's groups that has none yet."""
    free = [key for key in sizes if key not in held_out]
    wanted = HELD_OUT_SHARE * sum(sizes.values()) - sum(sizes[k] for k in sizes if held_out.get(k))
    for key in free:
        # Take a group if that brings the count nearer to the one wanted.
        held_out[key] = sizes[key] < 2 * wanted
        if held_out[key]:
            wanted -= sizes[key]
    if free and len({held_out[key] for key in sizes}) == 1:
        smallest = min(free, key=sizes.__getitem__)
        held_out[smallest] = not held_out[smallest]
