"""What a search stores: its task, each candidate, and the one scoring of the test set."""

from typing import Literal

from ai_scientist_nb.study.records import Record
from ai_scientist_nb.study.results import Interval
from ai_scientist_nb.study.screening import Leak, Screened, SplitKind

# The user's candidates and metric.
CANDIDATES = "candidates"
# For each test row and target: `target`, `observed`, and `predicted` by the winner.
TEST_PREDICTIONS = "search/test-predictions.parquet"
# Where the test file has no targets: its identifier and the winner's predictions, in the file's order.
PREDICTIONS = "search/predictions.csv"
ALPHA = 0.05
TRIVIAL, STRONG, ENSEMBLE = "trivial", "strong", "ensemble"
# The controls: a linear model, and the strong baseline with the winner's features.
LINEAR, FEATURED = "linear", "featured"

# `initial`, `builds` and `explores` are the model's: a first idea, one that builds on the best, and a new direction.
Origin = Literal["baseline", "user", "initial", "builds", "explores", "ensemble", "control", "ablation"]


class SearchTask(Record):
    """What is predicted from what, by which metric, and how the rows were split.

    `n_train` includes the `n_validated` rows that are held out in turn. With one fold they are a single holdout.
    Over several targets, `rmse` pools the squared errors, and every other built-in metric is their mean.
    """

    goal: str
    files: list[str]
    features: list[str]
    # For each feature that holds an image or array, the shape of one row's. -1 is a length that varies.
    arrays: dict[str, list[int]]
    targets: list[str]
    # Each target's classes, in the order of the predicted probabilities. Empty for regression.
    classes: dict[str, list[str]]
    metric: str
    metric_title: str
    higher_is_better: bool
    split: SplitKind
    split_by: str | None = None
    folds: int
    test_is_given: bool
    n_train: int
    n_validated: int
    n_test: int
    n_unlabelled: int
    n_without_target: int
    seed: int
    resamples: int
    seconds: float
    memory_mb: int
    # Training rows that were left out, since they overlap the test file.
    n_left_out: int | None = None
    # None in a search that was stored before tables were screened.
    screened: Screened | None = None
    leaks: list[Leak] = []
    cautions: list[str] = []
    # Of everything that a stored prediction depends on, apart from the candidate's code.
    fingerprint: str


class Score(Record):
    """A score with its 95% percentile bootstrap interval, over groups or blocks of time where the split is."""

    value: float
    ci: Interval


class Gain(Score):
    """A paired difference of scores, signed so that above zero is better, whichever way the metric runs.

    `p` is of the exact paired test, which is made for accuracy, and wherever the two differ on few units.
    """

    p: float | None = None

    @property
    def outcome(self) -> Literal["better", "worse", "unclear"]:
        if self.p is not None and self.p >= ALPHA:
            return "unclear"
        return "better" if self.ci[0] > 0 else "worse" if self.ci[1] < 0 else "unclear"


class Candidate(Record):
    """A method, with its `validation` score or `failure` once it has run. Round 0 is the first ideas."""

    id: str
    title: str
    origin: Origin
    round: int = 0
    parents: list[str] = []
    idea: str = ""
    plan: str = ""
    model: str | None = None
    code: str | None = None
    notebook: str | None = None
    validation: float | None = None
    by_target: dict[str, float] = {}
    # Its score in each fold, where there are several and all have one.
    by_fold: list[float] = []
    failure: str | None = None
    repairs: int = 0
    seconds: float = 0
    # What it logged during its first fold, by name.
    curves: dict[str, list[float]] = {}


class Ensemble(Record):
    """The mean of its members' predictions. `gain` is over the best single method, on validation."""

    members: list[str]
    over: str
    gain: Gain
    won: bool


class Tested(Record):
    """A method's test scores. `metrics` holds each target's usual other measures, such as rmse, mae and r2."""

    score: Score
    by_target: dict[str, Score]
    metrics: dict[str, dict[str, float]]


class Comparison(Record):
    """The winner's gain over a baseline, overall and for each target."""

    gain: Gain
    by_target: dict[str, Gain]


class Rung(Record):
    """The test scores of a control or a rival, and the winner's gain over it."""

    tested: Tested
    gain: Gain


class Final(Record):
    """The scoring of the test set. `winner` may be a baseline's id, and `against` leaves out the winner itself."""

    winner: str
    tested: dict[str, Tested]
    against: dict[str, Comparison]
    # Above 1, the search was changed after a test score had been seen, and another winner was scored.
    scorings: int
    # Methods that led on validation, but failed when they were trained for the test set.
    passed_over: dict[str, str] = {}
    # The controls and the winner's nearest rivals, by id. None in a search that was stored before it had any.
    ladder: dict[str, Rung] | None = None
    # That of the strong baseline with the winner's features, over the same without them.
    gain_of_features: Gain | None = None


class Search(Record):
    """A search so far. `analyses` holds the model's reading of the ranking before each later round.

    `labels` are the model's names in print for the columns, which it gave with its first ideas.
    `controls` are made once the winner is fixed, and are not ranked.
    """

    task: SearchTask
    candidates: list[Candidate] = []
    labels: dict[str, str] = {}
    analyses: list[str] = []
    ensemble: Ensemble | None = None
    controls: list[Candidate] | None = None
    final: Final | None = None

    def candidate(self, name: str) -> Candidate:
        """Return the candidate or control that has this id."""
        return next(candidate for candidate in self.tried if candidate.id == name)

    def ancestry(self, name: str) -> set[str]:
        """Return the ids of a candidate and of all that it descends from."""
        line = {name}
        for candidate in reversed(self.candidates):
            if candidate.id in line:
                line.update(candidate.parents)
        return line

    @property
    def ranking(self) -> list[Candidate]:
        """Those with a score, best first. A tie goes to the earlier, so to a baseline."""
        sign = -1 if self.task.higher_is_better else 1
        scored = [candidate for candidate in self.candidates if candidate.validation is not None]
        return sorted(scored, key=lambda candidate: sign * (candidate.validation or 0))

    @property
    def contenders(self) -> list[Candidate]:
        """The ranking, without an ensemble whose lead was unclear. The first wins, if it can be trained."""
        return [each for each in self.ranking if each.id != ENSEMBLE or (self.ensemble and self.ensemble.won)]

    @property
    def tried(self) -> list[Candidate]:
        return [*self.candidates, *(self.controls or [])]

    @property
    def entrants(self) -> list[Candidate]:
        return [candidate for candidate in self.candidates if candidate.origin not in ("baseline", "ensemble")]

    @property
    def all_failed(self) -> bool:
        return bool(self.entrants) and all(candidate.failure for candidate in self.entrants)
