import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cnnbook.files.dataset import Dataset
from cnnbook.tasks import splitting


def split(labels, groups=None, seed=0, held_out=None):
    rows, names = list(range(2, len(labels) + 2)), list("abc"[: max(labels) + 1])
    held_out = held_out or [False] * len(labels)
    dataset = Dataset(rows, list(map(int, labels)), rows, rows, held_out, names, "t.csv")
    return splitting.split(
        dataset, np.array(labels), np.array(rows if groups is None else groups), seed
    )


def test_takes_a_fifth_of_each_class_from_all_through_sorted_data():
    labels = np.repeat([0, 1, 2], [500, 50, 2])
    train, test = split(labels, seed=1)
    assert np.bincount(labels[test]).tolist() == [100, 10, 1]
    assert 200 < test[labels[test] == 0].mean() < 300
    assert np.any(np.diff(labels[train]) < 0)
    assert test.tolist() == split(labels, seed=1)[1].tolist()
    assert set(test) != set(split(labels, seed=2)[1])


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 8))), st.integers(0, 99))
def test_no_group_is_divided_and_no_class_is_missing(shared, seed):
    own = [(label, 10 + 2 * label + copy) for label in range(3) for copy in range(2)]
    labels, groups = np.array(shared + own).T
    train, test = split(labels, groups, seed)
    assert sorted([*train, *test]) == list(range(len(labels)))
    assert not set(groups[train]) & set(groups[test])
    assert set(labels[train]) == set(labels[test]) == {0, 1, 2}


@pytest.mark.parametrize("seed", range(5))
def test_one_huge_group_does_not_swamp_the_held_out_part(seed):
    assert len(split([0] * 100 + [1] * 100, [0] * 60 + list(range(1, 141)), seed)[1]) == 40


def test_the_sources_own_split_stays_even_with_a_copy_across_it():
    train, test = split([0, 1, 0, 1], [0, 1, 0, 2], held_out=[True, True, False, False])
    assert (sorted(train), sorted(test)) == ([2, 3], [0, 1])


def test_names_a_class_that_cannot_be_split():
    with pytest.raises(ValueError, match=r"'b' \(row 4\) is too small"):
        split([0, 0, 1, 1], [0, 1, 2, 2])
