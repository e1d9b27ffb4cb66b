"""Expected values are those of metafor 3.8-1, from rma with method "EE", and with "DL" and test "adhoc"."""

import numpy as np
import pytest

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.stats.meta_analysis import meta_analysis

# The 13 trials of the BCG vaccine (Colditz and others, 1994): ill and well among the vaccinated, and among the rest.
BCG = [
    *([4, 119, 11, 128], [6, 300, 29, 274], [3, 228, 11, 209], [62, 13536, 248, 12619], [33, 5036, 47, 5761]),
    *([180, 1361, 372, 1079], [8, 2537, 10, 619], [505, 87886, 499, 87892], [29, 7470, 45, 7232]),
    *([17, 1699, 65, 1600], [186, 50448, 141, 27197], [5, 2493, 3, 2338], [27, 16886, 29, 17825]),
]


def test_trials_that_differ_agree_with_metafor():
    a, b, c, d = np.array(BCG).T
    found = meta_analysis(np.log(a / (a + b) * (c + d) / c), np.sqrt(1 / a - 1 / (a + b) + 1 / c - 1 / (c + d)))
    assert (found.common, *found.common_ci) == pytest.approx((-0.43028516, -0.50966126, -0.35090907))
    assert (found.random, *found.random_ci) == pytest.approx((-0.71411722, -1.1078214, -0.32041309))
    assert (found.tau2, found.q, found.i2) == pytest.approx((0.30876026, 152.23301, 0.92117347))
    assert found.p == pytest.approx(1.9967646e-26, rel=1e-5, abs=0)


def test_experiments_that_happen_to_agree_get_no_narrower_interval_for_it():
    found = meta_analysis([0.30, 0.34, 0.31], [0.2, 0.1, 0.15])
    assert (found.random, *found.random_ci) == pytest.approx((0.3262295082, -0.0043094304, 0.6567684468))
    assert (found.tau2, found.i2, found.p) == pytest.approx((0, 0, 0.9763497306))


@pytest.mark.parametrize(
    "given", [([1], [1]), ([1, 2], [1, 0]), ([1, 2], [1, -1]), ([1, np.nan], [1, 1]), ([1, 2], [1])]
)
def test_what_cannot_be_pooled_is_refused(given):
    with pytest.raises(BadInput, match="two or more finite estimates"):
        meta_analysis(*given)
