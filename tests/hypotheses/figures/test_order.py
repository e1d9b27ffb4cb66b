import pandas as pd
import pytest

from ai_scientist_nb.stats.codegen.plots import reading_order


@pytest.mark.parametrize(
    "levels",
    [
        ["Baseline", "week 6", "week 12", "Follow-up"],
        ["pre", "post"],
        ["very low", "low", "high", "very high"],
        ["-20 °C", "-5 °C", "4 °C"],
        ["none", "low dose", "medium dose", "high dose"],
        ["0.25 mg", "0.5 mg", "2 mg", "10 mg", "placebo"],
        ["highland", "lowland", "prey"],
    ],
)
def test_groups_are_drawn_in_the_order_that_a_reader_expects(levels):
    assert reading_order(pd.Series(levels[::-1] * 2)) == levels
