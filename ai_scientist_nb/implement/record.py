"""What the implement stage stores: the concepts, what became of each, and the experiments."""

from typing import Literal

from ai_scientist_nb.platforms.codebases import CodeExcerpt
from ai_scientist_nb.study.journal import Minute
from ai_scientist_nb.study.records import Record
from ai_scientist_nb.study.results import Interval
from ai_scientist_nb.study.screening import Screened

TASK = "task/task.json"
RIVAL = "rival/paper.txt"
REFERENCE_FOLDER = "references"
PROJECT_FOLDER = "project"
RUN_FOLDER = "runs"
TRAINING_ROWS, TEST_ROWS = f"{RUN_FOLDER}/training.npz", f"{RUN_FOLDER}/test.npz"
EVALUATION = "records/evaluation.json"
# The variant, and the entry of results.json, that is the method with nothing removed or changed.
METHOD = "method"
# The variant with every implemented concept removed.
BASELINE = "baseline"
# The reasons for which a concept fails its checks that say nothing against its code.
NO_TEST = "no test was written that can tell whether it is present"
UNREPEATABLE = "runs with one seed differ, so its part in them cannot be shown"

Setting = bool | int | float | str | list[int] | list[float]


def project_file(name: str) -> str:
    """Return the path in the study of one of the project's files."""
    return f"{PROJECT_FOLDER}/{name}"


class Cited(Record):
    """A paper that the task builds on, and for what."""

    title: str
    usage: str = ""


class ImplementTask(Record):
    """What to implement. The `rival` is the published work that ours is rated against; no author's model sees it."""

    instruction: str = ""
    problem: str = ""
    references: list[Cited] = []
    rival_title: str = ""
    rival_abstract: str = ""


class Repository(Record):
    """Reference code, with `scores` from 0 to 1 for relevance, stars and so on. Only the `read` were used."""

    name: str
    url: str = ""
    licence: str = ""
    stars: int | None = None
    scores: dict[str, float] = {}
    score: float = 0
    read: bool = False


class Concept(Record):
    """One function of the method. `formula` is LaTeX with no delimiters, and `removal` says what replaces it.

    Code has found `quotation` in its `source`, which is "instruction", "idea" or a key of the library.
    """

    id: str
    name: str
    formula: str
    source: str
    quotation: str
    page: int | None = None
    parameters: list[str]
    contract: str
    removal: str
    reference: CodeExcerpt | None = None


class MetricDefinition(Record):
    """A metric of the plan, and which way is better."""

    id: str
    name: str
    definition: str
    better: Literal["lower", "higher"]


class Blueprint(Record):
    """The plan, made before any code. The first metric is the primary one."""

    data: str
    model: str
    training: str
    testing: str
    outputs: dict[str, str]
    metrics: list[MetricDefinition]
    settings: dict[str, Setting]
    tiny: dict[str, Setting]


class ConceptCheck(Record):
    """What code found out about a concept. `missing` is code's own clause on why, and None if it is implemented.

    `amended` means that its test was rewritten once code existed. `doubt` is the advisor's objection, if any.
    """

    passes: bool = False
    fails_when_removed: bool = False
    fails_when_distorted: bool = False
    calls: int = 0
    shapes_outputs: bool = False
    missing: str | None = None
    amended: bool = False
    doubt: str | None = None

    @property
    def is_unverified(self) -> bool:
        """Training calls its function, and the checks could show neither that it is right nor that it is wrong."""
        return self.calls > 0 and self.missing in (NO_TEST, UNREPEATABLE)

    @property
    def status(self) -> str:
        return f"{'unverified' if self.is_unverified else 'missing'}: {self.missing}" if self.missing else "implemented"


class Summary(Record):
    """A mean over seeds, with its 95% t interval. Seeds that all agree say nothing of its uncertainty, and give none.

    `p` is of the exact paired test, for a difference in accuracy.
    """

    mean: float
    sd: float
    ci: Interval | None = None
    p: float | None = None


class TrainingRun(Record):
    """One seed's metrics and training loss, or why it failed."""

    seed: int
    metrics: dict[str, float] = {}
    curve: list[float] = []
    failure: str | None = None


class MethodVariant(Record):
    """The method, the method `without` a concept, the baseline, or an experiment with `changes` to the settings.

    `scores` and `differences` (this variant minus the method, paired by seed) are by metric, on the test rows.
    Both are empty if any run failed.
    """

    id: str
    without: str | None = None
    changes: dict[str, Setting] = {}
    purpose: str = ""
    runs: list[TrainingRun] = []
    scores: dict[str, Summary] = {}
    differences: dict[str, Summary] = {}


class Try(Record):
    """One version of the code, what its author claimed, and what was wrong with it."""

    claimed_done: bool
    problems: list[str]


class Grade(Record):
    """A judge's rating, and its reason."""

    model: str
    rating: int
    reason: str


class Implementation(Record):
    """The whole record of an implementation.

    `idea` is the instruction, or the model's own proposal if `open_ended`. `failure` says why nothing ran.
    `uncovered` quotes the steps of the method for which the advisor found no code, and `not_evaluated` the measures
    and comparisons that the idea asks for and the study lacks. `correctness` is the mean of the `grades`, from 1 to 5,
    held down by the share of concepts that are missing. `edited` names the project's files that a person changed, and
    `doubt` is the advisor's objection to the project as a whole.
    """

    title: str = ""
    idea: str = ""
    open_ended: bool = False
    model: str = ""
    repositories: list[Repository] = []
    concepts: list[Concept] = []
    uncovered: list[str] = []
    not_evaluated: list[str] = []
    arrays: dict[str, str] = {}
    rows: dict[str, int] = {}
    # None in an implementation that was stored before tables were screened.
    screened: Screened | None = None
    data_credit: str | None = None
    blueprint: Blueprint | None = None
    tries: list[Try] = []
    audits: dict[str, ConceptCheck] = {}
    measure_amended: bool = False
    edited: list[str] = []
    doubt: str | None = None
    failure: str | None = None
    seeds: list[int] = []
    variants: list[MethodVariant] = []
    grades: list[Grade] = []
    correctness: float | None = None
    minutes: list[Minute] = []

    @property
    def missing(self) -> list[Concept]:
        return [concept for concept in self.concepts if self.audits.get(concept.id, ConceptCheck(missing="?")).missing]

    @property
    def unverified(self) -> list[Concept]:
        """Those of the `missing` that may well be there."""
        return [each for each in self.missing if self.audits.get(each.id, ConceptCheck()).is_unverified]

    @property
    def absent(self) -> list[Concept]:
        """Those of the `missing` that were shown to be left out, wrong or unused."""
        return [concept for concept in self.missing if concept not in self.unverified]

    def removed_in(self, variant: MethodVariant) -> tuple[str, ...]:
        """Return the ids of the concepts that a variant does without."""
        if variant.id == BASELINE:
            return tuple(concept.id for concept in self.concepts if concept not in self.missing)
        return (variant.without,) if variant.without else ()

    @property
    def is_complete(self) -> bool:
        """Completeness as AI-Researcher counts it: the project ran to the end at full size."""
        return any(variant.id == METHOD and variant.scores for variant in self.variants)


class PairwiseRating(Grade):
    """A rating from -3 to 3, positive where ours is the better, whichever was shown first."""

    ours_first: bool


class Evaluation(Record):
    """The rating against a rival. `compared` is what the judges read of each work."""

    rival: str = ""
    compared: Literal["abstracts", "papers", "nothing"] = "nothing"
    comparisons: list[PairwiseRating] = []
    rating: float | None = None
