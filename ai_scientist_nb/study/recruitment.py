"""What became of each experiment's collection: counts, money and times, with no participant's ID and no outcome."""

from decimal import ROUND_CEILING, Decimal
from pathlib import Path
from typing import Literal

from ai_scientist_nb.study.files import write_atomically
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.layout import RECRUITMENT
from ai_scientist_nb.study.records import Record
from ai_scientist_nb.study.sessions import SessionSettings

# Files as they arrived, and the key from codes to people. Neither git nor an export takes this folder.
PRIVATE = "private"
ORIGIN = f"{PRIVATE}/origin.txt"
INCOMING = "incoming"

Status = Literal["unpublished", "active", "paused", "closed"]
ProblemKind = Literal["missing", "partial", "duplicate", "unmatched", "withdrawn", "unreadable", "surplus"]
Ending = Literal["target reached", "places filled", "stopped by a person"]
Payer = Literal["a person", "a standing permission", "the platform's own site"]


def cents(amount: float, share: Decimal = Decimal(1)) -> int:
    """Return a share of an amount in hundredths, rounded up, so that nobody is paid under the rate."""
    return int(round(Decimal(str(amount)) * 100 * share, 9).to_integral_value(ROUND_CEILING))


def money(amount: int, currency: str | None = None) -> str:
    """Format an amount of cents or pence, such as "1,213.33 GBP"."""
    return f"{amount // 100:,}.{amount % 100:02} {currency or ''}".strip()


class Offer(Record):
    """What participants are shown. `reward` is in cents or pence, as is every amount in these records."""

    title: str
    description: str
    url: str
    minutes: int
    reward: int
    places: int
    eligibility: list[str] = []
    completion_code: str


class PlatformDraft(Record):
    """The study on the platform. `cost` is for all of the offer's places, with fees and tax."""

    id: str
    offer: Offer
    cost: int
    currency: str | None = None
    # None where the platform does not say, and 0 where there are too few for it to tell.
    eligible: int | None = None
    status: Status = "unpublished"
    link: str | None = None
    # Where the experiment is to send people, by how it ended.
    completion_urls: dict[str, str] = {}
    created: str
    # A hash of the terms that were last sent.
    terms: str = ""


class Payment(Record):
    """Money that was agreed to: `amount` more, which takes the study to `places`."""

    amount: int
    places: int
    by: Payer
    time: str
    # False from just before the platform is asked until it is seen to have acted.
    done: bool = False


class Counts(Record):
    """How many of the platform's submissions (the first group) and of the files' sessions are in each state."""

    started: int = 0
    working: int = 0
    finished: int = 0
    returned: int = 0
    timed_out: int = 0
    refused: int = 0

    files: int = 0
    kept: int = 0
    missing: int = 0
    partial: int = 0
    duplicate: int = 0
    unmatched: int = 0
    withdrawn: int = 0
    unreadable: int = 0
    surplus: int = 0
    # Kept sessions whose files were there before the plan was locked.
    early: int = 0


class CollectionProblem(Record):
    """Why a session or a file does not count. `who` is a participant's code, or a file's."""

    kind: ProblemKind
    who: str
    detail: str


class DryRunResult(Record):
    """One hypothesis in the dry run. `promised` is the power analysis's figure for `n`, and `power` was simulated."""

    n: int | None = None
    test: str | None = None
    metric: str | None = None
    effect: float | None = None
    promised: float | None = None
    power: float | None = None
    simulations: int = 0
    skipped: str | None = None


class DryRun(Record):
    """The outcome of running the plan on simulated data. `source` is None where that was not possible."""

    source: Literal["a pilot", "the declared variables"] | None = None
    basis: str = ""
    hypotheses: dict[str, DryRunResult] = {}
    warnings: list[str] = []
    summary: str


class Recruitment(Record):
    """The record of one experiment's collection."""

    experiment: int = 1
    platform: str
    target: int
    # The draft's internal name on the platform, by which it is found again.
    marker: str
    # When a draft was last asked for with no answer, in seconds since 1970.
    unanswered: float | None = None
    draft: PlatformDraft | None = None
    # What publishing, or adding places, would cost now. None when there is nothing to confirm.
    due: int | None = None
    # The hash of the plan that `due` was worked out for.
    plan: str = ""
    payments: list[Payment] = []
    dry_run: DryRun | None = None
    counts: Counts = Counts()
    problems: list[CollectionProblem] = []
    # The settings by which the sessions were read when the collection ended.
    read_as: dict[str, SessionSettings] = {}
    median_minutes: float | None = None
    notes: list[str] = []
    source: str | None = None
    first_data: str | None = None
    checked: str | None = None
    # A person's word that recruiting is over, and that files still missing are not to be waited for.
    stopped: str | None = None
    waived: bool = False
    delivered: str | None = None
    ended: str | None = None
    reason: Ending | None = None

    @property
    def committed(self) -> int:
        return sum(payment.amount for payment in self.payments)

    @property
    def paid_places(self) -> int:
        return max((payment.places for payment in self.payments if payment.done), default=0)

    @property
    def published(self) -> str | None:
        return next((payment.time for payment in self.payments if payment.done), None)


class Recruitments(Record):
    """The records of all of a study's collections."""

    experiments: list[Recruitment] = []

    @classmethod
    def of(cls, study: Study) -> "Recruitments":
        """Load the study's records."""
        return study.load_or_new(cls, RECRUITMENT)

    def number(self, experiment: int) -> Recruitment | None:
        """Return one experiment's record, if it has one."""
        return next((each for each in self.experiments if each.experiment == experiment), None)


def committed(study: Study) -> float:
    """Return the money spent or promised over all of a study's experiments, in whole units of its currency."""
    return sum(each.committed for each in Recruitments.of(study).experiments) / 100


def unshared(study: Study, folder: str = PRIVATE) -> Path:
    """Return the folder, made if need be. It ignores itself, whatever the repository around the study says."""
    if not study.has(ignore := f"{folder}/.gitignore"):
        study.path(folder).mkdir(0o700, parents=True, exist_ok=True)
        write_atomically(study.path(ignore), b"*\n")
    return study.path(folder)


def remember_origin(study: Study, file: Path) -> None:
    """Store the folder of the file that names a relative `pilot` or `source`, so that it is looked for there."""
    unshared(study)
    write_atomically(study.path(ORIGIN), str(file.resolve().parent).encode())


def located(study: Study, given: str) -> Path:
    """Return the path of a `pilot` or `source`: in the study if it is there, or else beside the file that named it."""
    path, origin = Path(given).expanduser(), study.text(ORIGIN)
    return Path(origin, path) if origin and not (study.root / path).exists() else study.root / path
