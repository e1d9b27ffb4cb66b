"""A planner is told each column's distribution and the design, and nothing of how the columns relate."""

import numpy as np
import pandas as pd
import pytest

from ai_scientist_nb.data import masking
from ai_scientist_nb.data.codebook import describe_frame
from ai_scientist_nb.data.outline import outline
from ai_scientist_nb.data.sharing import sharing_of


@pytest.fixture(autouse=True)
def nothing_withheld():
    yield
    masking.forget()


def told(frame):
    masking.forget()
    masking.learn(lambda: sharing_of(frame))
    return outline([describe_frame("t", frame)], frames={"t": frame})


def growth():
    frame = pd.DataFrame({"pot": np.repeat(range(1, 13), 4), "week": np.tile([0, 1, 2, 4], 12)})
    frame = frame.assign(soil=np.where(frame.pot <= 7, "clay", "sand"), height=np.arange(48) * 1.5 + 0.25)
    return frame.drop([3, 6, 7]).reset_index(drop=True)


def test_zeros_a_heavy_tail_and_a_few_missing_values_are_told():
    claims = [0] * 20 + [1] * 55 + [*range(2, 22)] + [143] * 5 + [np.nan]
    frame = pd.DataFrame({"claims": np.random.default_rng(0).permutation(claims)})
    assert "1 missing; quartiles 1, 1, 1.25; 20% zeros; the top 5 hold 72% of the sum" in told(frame)


def test_units_their_traits_and_dropout_are_told():
    text = told(growth())
    assert "12 units, with 2 to 4 rows each (10 have 4); one value per unit of soil; 10 have the last week." in text
    assert "clay, sand; units of each: 7, 5" in text


def test_what_is_told_is_the_same_whatever_the_outcome_goes_with():
    frame = growth()
    assert told(frame) == told(frame.assign(height=np.random.default_rng(0).permutation(frame.height)))


def test_a_column_with_withheld_values_gets_no_distribution():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"record": random.integers(10**7, 10**8, 41), "town": ["Ely"] + ["York", "Bath"] * 20})
    assert "quartiles" not in (text := told(frame)) and "of each" not in text
