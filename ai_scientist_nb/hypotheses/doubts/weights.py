"""Doubts that each row counts once: a column may hold frequencies, or sampling weights."""

import math

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from ai_scientist_nb.hypotheses.doubts.case import Case, Doubt, confirmed, is_whole
from ai_scientist_nb.hypotheses.doubts.survey import as_survey
from ai_scientist_nb.stats.dependence import Grouping
from ai_scientist_nb.stats.model_frame import has_at_most
from ai_scientist_nb.study.questions import Option

MOST_OFFERED = 3
FEWEST_SURVEYED, LARGE_SURVEY = 50, 200
# Weights that vary less than this, relative to their mean, change little.
LEAST_SPREAD = 0.3
MOST_STRATA = 12


def frequencies(case: Case) -> Doubt | None:
    """Ask whether the rows are a table of counts, with one for each combination of values and the outcome."""
    if case.hypothesis.survey:
        return None
    if case.hypothesis.weights or case.formula.trials or not _is_tabulated(case, case.formula.outcome):
        return None
    keys = [*case.formula.columns, *case.formula.groups, *(name for name in case.others() if _is_key(case, name))]
    per_cell = _rows_per_cell(case)
    found = [name for name in case.others() if _counts(case, name, [key for key in keys if key != name], per_cell)]
    if not found:
        return None
    options = [
        Option(
            text=f"As many as {name} says, which makes {case.column(name).sum():,.0f} in all.",
            setting={"weights": name},
            stated=confirmed(f"{name} gives the number of cases that each row stands for"),
        )
        for name in found[:MOST_OFFERED]
    ]
    once = Option(text="One.", setting={"weights": "none"}, stated=confirmed("each row is a single case"))
    evidence = (
        f"The rows run through each combination of values, as in a table of counts, and {found[0]} holds whole numbers."
    )
    return Doubt(evidence, "How many cases does a row stand for?", [*options, once])


def _is_tabulated(case: Case, name: str) -> bool:
    """Its values recur or, where it is alone in the formula, are names or steps in order."""
    values = case.rows.frame[name]
    if case.formula.terms or case.formula.baseline:
        return _is_key(case, name) or (len(values) < 8 and not is_numeric_dtype(values))
    return _is_key(case, name) or not is_numeric_dtype(values) or (len(values) < 200 and values.diff().nunique() == 1)


def _is_key(case: Case, name: str) -> bool:
    return has_at_most(case.start_of(name), min(100, int(len(case.rows.frame) / 1.5)))


def _rows_per_cell(case: Case) -> int | None:
    """For an outcome that is spread over the predictors exactly evenly, and so was laid out and not observed."""
    cells = Grouping.of(case.sample.rows.frame.groupby(case.formula.columns).ngroup())
    levels = math.prod(case.start_of(each).nunique() for each in case.formula.columns)
    return int(cells.sizes[0]) if len(cells) == levels >= 4 and not cells.unevenness else None


def _counts(case: Case, name: str, keys: list[str], per_cell: int | None) -> bool:
    start = case.start_of(name)
    if not is_whole(start) or start.isna().mean() > 0.2 or start.min() < 0 or not start.max() >= 2:
        return False
    if len(start) > 3 and start.diff().nunique() == 1:  # It numbers the rows.
        return False
    if per_cell and start.nunique() > per_cell:
        return True
    n, combinations = len(case.rows.frame), math.prod(case.start_of(key).nunique() for key in keys)
    # Among many more cells than rows, rows would differ by chance.
    if n > combinations or (n < 0.75 * combinations and n * n < 8 * combinations):
        return False
    rows = pd.DataFrame({key: case.column(key) for key in keys})
    rest = rows.drop(columns=case.formula.outcome)
    return not rows.duplicated().any() and (rest.empty or bool(rest.duplicated().any()))


def sampling_weights(case: Case) -> Doubt | None:
    """Ask whether a column holds the weights of a survey."""
    if case.hypothesis.weights or case.hypothesis.survey or len(case.rows.frame) < FEWEST_SURVEYED:
        return None
    found = next(((name, sign) for name in case.others() if (sign := _sign_of_weights(case, name))), None)
    if not found:
        return None
    name, sign = found
    unweighted = Option(
        text="No, or the hypothesis is about these rows alone.",
        setting={"weights": "none"},
        stated=confirmed(f"the rows were not to be weighted by {name}"),
    )
    return Doubt(
        f"{name} is above zero in every row and {sign}, as sampling weights do.",
        f"Does {name} hold the weights of a survey?",
        [as_survey(case, name, "Yes, and the hypothesis is about the population."), unweighted],
        about=name,
    )


def given_weights(case: Case) -> Doubt | None:
    """Ask whether the plan's frequencies are a survey's weights, since only a survey repeats the same values."""
    name = case.hypothesis.named("weights")
    if name is None or "frequencies" in case.hypothesis.assume or len(case.rows.frame) < FEWEST_SURVEYED:
        return None
    if frequencies(case.changed({"weights": None})) or not is_whole(case.start_of(name)):
        return None
    stated = confirmed(f"{name} gives the number of observed cases that each row stands for")
    return Doubt(
        f"{name} is given as frequencies, but the rows are not laid out as a table of counts.",
        f"What does {name} hold?",
        [
            Option(text="How many such cases were observed.", setting={"assume": ["frequencies"]}, stated=stated),
            as_survey(case, name, "How many in the population each respondent stands for."),
        ],
        about=name,
    )


def _sign_of_weights(case: Case, name: str) -> str | None:
    start = case.start_of(name)
    if not is_numeric_dtype(start) or start.hasnans or not 0 < start.min() < start.max() < np.inf:
        return None
    if start.std() < LEAST_SPREAD * start.mean():
        return None
    if not is_whole(start) and abs(case.table[name].mean() - 1) < 0.002:
        return "averages 1"
    if start.min() < 1:
        return None
    distinct, has_fractions = start.unique(), not is_whole(start)
    has_many_digits = np.mean(np.abs(distinct * 1000 - np.rint(distinct * 1000)) > 1e-4) > 0.5
    if has_many_digits and start.mean() > 20 and FEWEST_SURVEYED < len(distinct) < 0.8 * len(start):
        return "repeats numbers of many digits"
    is_steep = start.max() >= 2.5 * start.min() and (has_fractions or start.max() >= 5 * len(distinct))
    if is_steep and len(distinct) <= MOST_STRATA and case.grouping(name).unevenness > 0.1 and _has_strata(case, name):
        return "has one value for each of a few strata"
    is_skewed = ((has_fractions or start.max() > 150) and start.skew() > 0.5) or (
        is_steep and len(distinct) <= MOST_STRATA
    )
    if is_skewed and not case.formula.terms and len(start) >= LARGE_SURVEY and _changes_the_mean(case, name):
        return "is very uneven"
    return None


def _has_strata(case: Case, name: str) -> bool:
    weights = case.grouping(name)
    few = (other for other in case.table if other != name and has_at_most(case.start_of(other), MOST_STRATA))
    return any(case.grouping(other).lies_within(weights) for other in few)


def _changes_the_mean(case: Case, name: str) -> bool:
    scores = case.residuals.outcome * (case.column(name) - case.column(name).mean()).to_numpy()
    return bool(abs(scores.sum()) > 2.5 * np.linalg.norm(scores))
