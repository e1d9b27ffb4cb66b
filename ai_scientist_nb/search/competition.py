"""A search's predictions as a competition's submission file, and the record of what was submitted."""

import math
import re
import time
from pathlib import Path

import pandas as pd

from ai_scientist_nb.data.delimited import parse
from ai_scientist_nb.errors import BadInput, ScientistError, suggestion
from ai_scientist_nb.platforms.kaggle import Kaggle, Status
from ai_scientist_nb.search.record import PREDICTIONS, Search
from ai_scientist_nb.study.files import fingerprint, read_text, write_atomically
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.layout import SEARCH
from ai_scientist_nb.study.records import Record, now

# No stage reads these, so a public score can reach neither a ranking, nor a prompt, nor the paper's result.
SUBMISSIONS = "records/kaggle.json"
FOLDER = "kaggle"
POLL_S = 5.0
# What keeps a spreadsheet from running text as a formula. Kaggle would take it for part of an identifier.
GUARD = r"^'(\s*[=+@-])"


class CompetitionEntry(Record):
    """One submission, and what Kaggle said of it."""

    competition: str
    candidate: str
    file: str
    sha256: str
    time: str
    ref: int
    status: Status = "pending"
    public_score: float | None = None
    problem: str = ""


class CompetitionEntries(Record):
    """All that a study has submitted."""

    submissions: list[CompetitionEntry] = []
    # Each `ref` that a person had picked by its public score.
    chosen_by_public_score: list[int] = []


def competition_in(given: str) -> str:
    """Return a competition's name, from the name itself or from any of its pages' addresses."""
    if found := re.fullmatch(r"(?:\S*kaggle\.com/(?:c|competitions)/([\w-]+)(?:[/?#]\S*)?|([\w-]+))", given.strip()):
        return found[1] or found[2]
    raise BadInput(f'"{given}" is not a competition. Give its address, or the end of it, such as titanic.')


def write_file(study: Study, candidate: str | None = None, sample: Path | None = None) -> tuple[str, str]:
    """Write a candidate's submission file, by default the winner's. Return the candidate and the file."""
    search = study.load(Search, SEARCH) if study.has(SEARCH) else None
    if not search or not search.final or study.why_stale("search"):
        raise BadInput(f"{study.root} holds no finished search that is up to date. Run `scientist search` first.")
    if not study.has(PREDICTIONS):
        raise BadInput("There is nothing to predict. Search with the competition's unlabelled file as --test.")
    scored = [each.id for each in search.ranking]
    if (candidate := candidate or search.final.winner) not in scored:
        raise BadInput(f'No candidate "{candidate}" has a score; {suggestion(candidate, scored)}')
    if candidate == search.final.winner:
        table = pd.read_csv(study.path(PREDICTIONS), dtype=str, keep_default_na=False)
        table = table.replace(GUARD, r"\1", regex=True).rename(columns=lambda name: re.sub(GUARD, r"\1", name))
    else:
        from ai_scientist_nb.search.replay import predict_unlabelled

        table = predict_unlabelled(study, candidate).astype(str)
    assert study.settings.search
    table = _like(sample, table, study.settings.search.id) if sample else table
    name = f"{FOLDER}/submission-{candidate}.csv"
    write_atomically(study.path(name), table.to_csv(index=False, lineterminator="\n").encode())
    return candidate, name


def _like(sample: Path, table: pd.DataFrame, key: str | None) -> pd.DataFrame:
    """With the sample's columns, and its rows in its order. Its first column, unless predicted, names the rows."""
    if not sample.is_file():
        raise BadInput(f"There is no file {sample}. Give the competition's sample submission.")
    wanted = parse(read_text(sample), sample.name).cells.astype(str).reset_index(drop=True)
    if len(wanted) != len(table):
        raise BadInput(f"{sample.name} has {len(wanted):,} rows, but the search's --test file has {len(table):,}.")
    predicted = [name for name in table.columns if name != key]
    names = [key] if key in wanted.columns else [name for name in wanted.columns[:1] if name not in predicted]
    columns = [name for name in wanted.columns if name not in names]
    if len(columns) == len(predicted) == 1:
        table = table.rename(columns={predicted[0]: columns[0]})
    elif missing := [name for name in columns if name not in predicted]:
        raise BadInput(f'{sample.name} asks for "{missing[0]}", but the search predicts {", ".join(predicted)}.')
    if key and names:
        order = pd.Index(table[key]).drop_duplicates().get_indexer(wanted[names[0]])
        if sorted(order) != list(range(len(table))):
            raise BadInput(f'"{names[0]}" in {sample.name} and "{key}" in the --test file do not name the same rows.')
        table = table.iloc[order].reset_index(drop=True)
    return wanted.assign(**{name: table[name] for name in columns})


def submit(study: Study, kaggle: Kaggle, candidate: str, file: str) -> bool:
    """Submit a file. Return False if Kaggle has this very file already, as it may though its answer was lost."""
    content, record = study.path(file).read_bytes(), study.load_or_new(CompetitionEntries, SUBMISSIONS)
    sha256 = fingerprint(content)
    earlier = [each for each in record.submissions if (each.competition, each.sha256) == (kaggle.competition, sha256)]
    if any(each.status != "error" for each in earlier):
        return False
    mark, known = f"({sha256[:16]})", {each.ref for each in earlier}
    found = next((each.ref for each in kaggle.latest() if mark in each.description and each.ref not in known), None)
    if not found and kaggle.allowance() < 1:
        raise ScientistError(
            f"Kaggle takes no more submissions to {kaggle.competition} today, so nothing was sent. "
            "The allowance is renewed at midnight UTC."
        )
    ref = found or kaggle.submit(Path(file).name, content, f"ai-scientist-nb {candidate} {mark}")
    entry = CompetitionEntry(
        competition=kaggle.competition, candidate=candidate, file=file, sha256=sha256, time=now(), ref=ref
    )
    record.submissions.append(entry)
    write_atomically(study.path(SUBMISSIONS), record.encoded())
    return not found


def await_scores(study: Study, kaggle: Kaggle, seconds: float) -> None:
    """Wait up to `seconds` for the public scores of pending submissions, and store them."""
    record, deadline = study.load_or_new(CompetitionEntries, SUBMISSIONS), time.monotonic() + seconds
    waiting = [e for e in record.submissions if e.competition == kaggle.competition and e.status == "pending"]
    while waiting:
        for submission in waiting:
            entry = kaggle.entry(submission.ref)
            submission.status, submission.problem = entry.status, entry.problem
            score = pd.to_numeric(entry.public_score, errors="coerce")
            submission.public_score = float(score) if math.isfinite(score) else None
        write_atomically(study.path(SUBMISSIONS), record.encoded())
        waiting = [each for each in waiting if each.status == "pending" and time.monotonic() < deadline]
        if waiting:
            time.sleep(POLL_S)


def choose_by_public_score(study: Study, competition: str, which: str) -> CompetitionEntry:
    """Pick the submission whose score is `which`, highest or lowest, since Kaggle's metric need not be ours."""
    record = study.load_or_new(CompetitionEntries, SUBMISSIONS)
    scored = [each for each in record.submissions if each.competition == competition and each.public_score is not None]
    if not scored:
        raise BadInput(f"Nothing submitted to {competition} has a public score yet.")
    chosen = (max if which == "highest" else min)(scored, key=lambda each: each.public_score or 0)
    record.chosen_by_public_score.append(chosen.ref)
    write_atomically(study.path(SUBMISSIONS), record.encoded())
    return chosen
