"""What a statistical method declares that it needs and can do. The rows are selected and checked from this."""

from typing import Literal

Outcome = Literal["numbers", "counts", "events", "categories", "ordered categories", "times", "trials"]
Design = Literal["between", "paired", "within", "within and between", "multilevel"]
Option = Literal[
    "contrast",
    "against",
    "mediator",
    "robust",
    "cluster",
    "time",
    "lags",
    "offset",
    "strata",
    "levels",
    "curve",
    "survey",
    "impute",
]
# What a plan gives as its fallback to keep the test and take robust standard errors.
ROBUST = "robust"


class Abilities:
    """The declarations of a `Method`, as tags are an estimator's. The defaults suit independent measurements."""

    # As a plan names it.
    name: str
    # Events have two values, and categories any number. Times are censored, and written Surv(time, status).
    # Trials are a count of events out of a total, written events / total.
    outcome: Outcome = "numbers"
    # Whether `fit` reads the outcome's own values. Otherwise an event is coded 1, and the other value 0.
    keeps_levels = False
    # Pairs may be two rows of a subject, or two columns. A multilevel model has random effects.
    design: Design = "between"
    # With none, the formula is "outcome ~ 1".
    least_predictors = 1
    most_predictors: int | None = None
    allows_interactions = True
    # The optional parts of a plan that it can use.
    takes: tuple[Option, ...] = ()
    # A predictor's numbers are the labels of groups, or have a slope. With neither, two values are two groups.
    on_factors = False
    on_slopes = False
    # Whether it compares two levels, and leaves out the rows of any others.
    compares_two = False
    # Whether the predictor is a number on the same footing as the outcome.
    is_correlation = False
    # Whether the predictors are measurements, which are averaged within a subject as the outcome is.
    averages_predictors = False
    # Whether the first predictor is tested, and the others only adjusted for, unless the plan names a term.
    tests_first_predictor = False
    # Whether the tested predictor is taken as groups when no other is.
    needs_a_factor = False
    # Whether the tested predictor splits a series in two, each part with its own level and trend.
    is_interrupted = False
    has_one_tailed_form = True
    has_bayes_factor = False

    @property
    def averages_rows(self) -> bool:
        """Whether a subject's rows in each cell are replaced by their mean."""
        return self.outcome == "numbers" and not self.is_multilevel

    @property
    def clusters_subjects(self) -> bool:
        """Whether a subject's several rows are allowed for by clustering, since they cannot be averaged."""
        return self.outcome in ("times", "trials") and "cluster" in self.takes

    @property
    def is_multilevel(self) -> bool:
        return self.design == "multilevel"

    @property
    def is_within(self) -> bool:
        """Whether every factor varies within subjects."""
        return self.design in ("paired", "within")

    @property
    def is_repeated(self) -> bool:
        """Whether it needs each subject in all of any number of conditions."""
        return self.design in ("within", "within and between")

    @property
    def needs_complete_subjects(self) -> bool:
        return self.is_within or self.is_repeated

    @property
    def has_levels(self) -> bool:
        """Whether the outcome's values are labels."""
        return self.outcome in ("events", "categories", "ordered categories")

    @property
    def has_marginal_means(self) -> bool:
        """Whether it is a least-squares model of independent rows, as those of numbers that take clusters are."""
        return self.outcome == "numbers" and "cluster" in self.takes

    @property
    def is_of_counts_table(self) -> bool:
        """Whether it tests a table of counts, in which the outcome and the predictor are both groups."""
        return self.outcome == "categories" and self.on_factors
