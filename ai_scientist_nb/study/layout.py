"""Where things are in a study folder, which of them each stage reads, and the route that each kind of study takes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from itertools import count
from pathlib import Path
from typing import Literal

SETTINGS = "study.toml"
NOTES = "notes.md"
PLAN = "plan.toml"
RESULTS = "results.json"
JOURNAL = "journal.jsonl"
HISTORY = "history"
LIBRARY = "library.sqlite"  # It grows in later stages, so it is never a hashed input.
PREREGISTRATION = "preregistration/preregistration.md"
SOURCE = "manuscript/source.md"
MANUSCRIPT = "manuscript/manuscript.md"
STATE = "records/state.json"
DECISIONS = "records/decisions.json"
CODEBOOK = "records/codebook.json"
LITERATURE = "records/literature.json"
IDEAS = "records/ideas.json"
LOCK = "records/lock.json"
QUESTIONS = "records/questions.json"
POWER = "records/power.json"
RELIABILITY = "records/reliability.json"
SAMPLE = "records/sample.json"
FAILURES = "records/failures.json"
CODE_HISTORY = "records/code.json"
REFERENCES = "records/references.json"
FIGURES = "records/figures.json"
WRITING = "records/writing.json"
PUBLISHED = "records/published.json"
DRAFT = "records/draft.json"
REVIEW = "records/review.json"
RECRUITMENT = "records/recruitment.json"
NEXT = "records/next.json"
FOLLOW_UPS = "records/follow_ups.json"
TARGETS = "records/targets.json"
WITHHELD = "records/withheld.json"
TEXT = "records/text.md"
LINEAGE = "records/lineage.json"
SEARCH = "records/search.json"
IMPLEMENTATION = "records/implementation.json"
# An export leaves these out, and the study verifies without them.
OTHERS_WORK = ("papers/", "references/", "rival/")
# A model's outputs for each row can be as telling as the rows.
RAW = ("data/", "runs/")


def notebook(name: str) -> str:
    return f"notebooks/{name}.ipynb"


def stage_template(name: str) -> str:
    return f"notebooks/stages/{name}.ipynb"


def prepared(table: str) -> str:
    return f"prepared/{table}.parquet"


def code(hypothesis: str) -> str:
    return f"code/{hypothesis}.py"


def custom_result(hypothesis: str) -> str:
    return f"records/custom/{hypothesis}.json"


def is_editable(name: str) -> bool:
    """Whether a stage's output is meant to be edited by a person."""
    return name in (PLAN, SOURCE) or fnmatch(name, "plan-*.toml")


@dataclass(frozen=True)
class Inputs:
    """A stage is stale once any of these differs from what it last ran on."""

    files: tuple[str, ...]
    settings: tuple[str, ...] = ()
    settings_if_set: tuple[str, ...] = ()


OF_SOME_STUDIES = (RECRUITMENT, NEXT, LINEAGE, SEARCH, IMPLEMENTATION)
OF_THE_ANALYSIS = (LOCK, POWER, SAMPLE, RESULTS, RELIABILITY, FAILURES, CODE_HISTORY)
REPORTED = (CODEBOOK, QUESTIONS, *OF_THE_ANALYSIS, FIGURES, *OF_SOME_STUDIES)
# What these stages store is computed, apart from code, so a hand's change to it is set aside and computed again.
COMPUTED = ("prepare", "analysis", "search")
# These set out from the data at hand, so data that the study goes on to collect do not reopen them.
OPENING = ("literature", "ideas")
STAGES = {
    "intake": Inputs(("data/*",), ("data", "reading")),
    "literature": Inputs((CODEBOOK, NOTES, "papers/*", "earlier/*"), ("question", "field", "literature", "online")),
    "ideas": Inputs((CODEBOOK, NOTES, LITERATURE, "earlier/*"), ("question", "field"), ("collection",)),
    "design": Inputs(
        (CODEBOOK, NOTES, IDEAS, PLAN, "plan-*.toml", FOLLOW_UPS), ("question",), ("collection", "max_experiments")
    ),
    "collect": Inputs((LOCK, POWER, TARGETS), ("max_spend",)),
    "prepare": Inputs(("data/*", LOCK), ("reading",)),
    "analysis": Inputs((LOCK, SAMPLE, "prepared/**/*", "code/*.py"), ("seed",)),
    "decide": Inputs(
        (LOCK, POWER, SAMPLE, RESULTS, NOTES, RECRUITMENT, "plan-*.toml", "earlier/**/*"),
        ("max_experiments", "max_spend", "model"),
        ("collection",),
    ),
    "search": Inputs(
        ("data/**/*", CODEBOOK, NOTES, "candidates/*", "metric.py"),
        ("search", "question", "seed", "effort", "model", "roles", "reading"),
    ),
    "implement": Inputs(
        ("data/*", "task/*", "references/*", NOTES, LITERATURE, "project/**/*.py"),
        ("implement", "question", "seed", "reading", "effort"),
    ),
    "figures": Inputs(
        (CODEBOOK, LOCK, SAMPLE, "prepared/**/*", RESULTS, *OF_SOME_STUDIES, NOTES, "templates/diagrams/*"),
        ("seed", "figures"),
    ),
    "manuscript": Inputs(
        (*REPORTED, NOTES, LITERATURE, "templates/manuscript/*.md.jinja"),
        ("question", "model", "roles", "effort", "paper"),
    ),
    "review": Inputs((*REPORTED, PUBLISHED, DRAFT, SOURCE), ("model", "roles", "effort", "paper")),
    "document": Inputs(
        (
            *REPORTED,
            SOURCE,
            WRITING,
            PUBLISHED,
            REVIEW,
            LITERATURE,
            REFERENCES,
            "figures/*",
            "manuscript/*.png",
            "manuscript/*.jpg",
            "templates/manuscript/*",
        ),
        ("document", "paper"),
    ),
    "evaluate": Inputs((MANUSCRIPT, "task/*", "rival/*"), ("model", "roles", "panel", "effort")),
}

# A kind of study is named after the stage that makes its results.
Kind = Literal["analysis", "search", "implement"]
WRITING_UP = ("figures", "manuscript", "review", "document")
ROUTES: dict[Kind, tuple[str, ...]] = {
    "analysis": ("intake", "literature", "ideas", "design", "collect", "prepare", "analysis", "decide", *WRITING_UP),
    "search": ("intake", "literature", "search", *WRITING_UP),
    "implement": ("literature", "implement", *WRITING_UP, "evaluate"),
}
# These may change what earlier stages read, so a run goes back to the first stage that is then stale.
RETURNING = ("collect", "decide")
FURTHER_WORK = (FOLLOW_UPS, TARGETS)


def route(kind: Kind, collects: bool = False) -> list[str]:
    return [name for name in ROUTES[kind] if collects or name != "collect"]


def folder_name(*texts: str) -> str:
    """From the first of the texts that holds a word."""
    name = next(filter(None, ("-".join(re.findall(r"[^\W_]+", text)) for text in texts)), "study")
    return name.casefold().encode()[:80].decode(errors="ignore").rstrip("-")


def numbered(folder: Path) -> Iterator[Path]:
    """The folder, and then NAME-2, NAME-3 and so on."""
    yield folder
    yield from (folder.with_name(f"{folder.name}-{number}") for number in count(2))


def default_folder(question: str | None, *files: str | Path | None) -> Path:
    return Path("studies") / folder_name(question or "", " ".join(Path(file).stem for file in files if file))
