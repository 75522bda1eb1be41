import math

import pytest

from benchmarks import comparing


@pytest.mark.parametrize("best", [1e-5, 0.003, 0.01, 0.7])
def test_tuning_goes_on_until_the_best_rate_has_a_worse_one_on_each_side(best):
    tried = comparing.tune(lambda rate: -abs(math.log(rate / best)), 0.01)
    chosen = max(tried, key=tried.get)
    assert min(tried) < chosen < max(tried)
    assert 2.5**-0.5 <= chosen / best <= 2.5**0.5


def test_tuning_ends_when_every_rate_scores_the_same():
    assert len(comparing.tune(lambda rate: 0.1, 0.01)) == 3
