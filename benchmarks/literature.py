"""Retrieval on SciFact and on two PDFs. Run as `python benchmarks/literature.py ../shared/data FOLDER`.

FOLDER keeps the SciFact library, so that a second run skips the indexing.
"""

import csv
import gc
import json
import math
import resource
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.stand_in import Corpus

from ai_scientist_nb.agents.librarian import Librarian
from ai_scientist_nb.common.literature import searching
from ai_scientist_nb.literature.importing import import_files
from ai_scientist_nb.literature.library import FILE, Library
from ai_scientist_nb.literature.ranking import any_of
from ai_scientist_nb.literature.screening import PaperScreener
from ai_scientist_nb.literature.sources.database import PAGE, Database, Page, Query
from ai_scientist_nb.literature.sources.gathering import Gathering
from ai_scientist_nb.literature.sources.openalex import paper_of
from ai_scientist_nb.literature.sources.services import OPENALEX
from ai_scientist_nb.literature.sources.web import Web
from ai_scientist_nb.study.effort import EFFORTS
from ai_scientist_nb.study.settings import Settings


def lines(path: Path) -> list[Any]:
    return list(map(json.loads, path.read_text().splitlines()))


def command(*arguments: object) -> str:
    line = [sys.executable, "-m", "ai_scientist_nb", "library", *map(str, arguments)]
    return subprocess.run(line, check=True, stdout=subprocess.PIPE, text=True).stdout


def index(rows: list[tuple[int, str, str]], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    items = [{"id": str(number), "title": title, "abstract": abstract} for number, title, abstract in rows]
    (folder / "scifact.json").write_text(json.dumps(items))
    began = time.monotonic()
    command(folder, "add", folder / "scifact.json")
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    print(f"Indexing: {time.monotonic() - began:.0f} s, {cpu:.0f} s of CPU")


def ndcg(folder: Path, claims: dict[int, str], cited: dict[int, set[str]]) -> None:
    def gain(relevant: Sequence[bool]) -> float:
        return sum(each / math.log2(rank + 2) for rank, each in enumerate(relevant[:10]))

    results = json.loads(command(folder, "search", "--json", "--", *claims.values()))
    scores = [
        gain([hit["id"] in cited[claim] for hit in hits]) / gain([True] * len(cited[claim]))
        for claim, hits in zip(claims, results, strict=True)
    ]
    print(f"nDCG@10 on {len(scores)} claims: {statistics.mean(scores):.3f}")


def speed(library: Library, claims: list[str]) -> None:
    db, embed = sqlite3.connect(library.path), library.embed
    assert embed
    bare = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rank LIMIT 10"
    ways: dict[str, Callable[[str], object]] = {
        "bare BM25": lambda claim: db.execute(bare, [any_of(claim)]).fetchall(),
        "one embedding": lambda claim: embed([claim]),
        "warm query": library.search,
    }
    library.search(claims[0])
    spent = dict.fromkeys(ways, 0.0)
    for claim in claims:
        for name, way in ways.items():
            began = time.process_time()
            way(claim)
            spent[name] += time.process_time() - began
    print(*(f"{name}: {1000 * seconds / len(claims):.1f} ms of CPU" for name, seconds in spent.items()), sep="; ")


def pages(data: Path) -> None:
    questions = tomllib.loads(Path(__file__).with_name("pdf_questions.toml").read_text())["question"]
    with tempfile.TemporaryDirectory() as folder, Library(Path(folder)) as library:
        keys = {file.stem: import_files(library, [file]).papers[0].key for file in (data / "pdfs").glob("*.pdf")}
        right = 0
        for each in questions:
            shown = Librarian(library, Settings(offline=True)).ask(each["text"]).quotations
            found = [(quotation.key, quotation.page) for quotation in shown]
            right += (hit := (keys[each["paper"]], each["page"]) in found)
            print(f"  missed page {each['page']}, found {found}: {each['text']}\n" * (not hit), end="")
    print(f"Right page among the three shown: {right} of {len(questions)}")


class SciFact(Database):
    """The tests' stand-in for OpenAlex, asked in this process, as sending JSON would take most of the time."""

    service = OPENALEX

    def __init__(self, rows: list[Any]) -> None:
        corpus = Corpus(rows)
        self.matching, self.papers = corpus.matching, {n: paper_of(work) for n, work in corpus.works.items()}

    def search(self, query: Query, start: int = 0) -> Page:
        found = self.matching(query.joined() if query.broad else " ".join(query.terms))
        return Page([self.papers[number] for number in found[start : start + PAGE]], len(found))


def shortlists(rows: list[Any], library: Library, claims: dict[int, str], cited: dict[int, set[str]]) -> None:
    """The standard stage's paging and ranking, with no model to write queries and no citations to follow."""
    stored = "SELECT record, vector FROM passages JOIN papers USING (key)"
    by_id = {json.loads(r)["id"]: np.frombuffer(v, "<f2") for r, v in sqlite3.connect(library.path).execute(stored)}
    known, model = {paper.summary: by_id[paper.id].astype("f4") for paper in library}, library.embed
    assert model
    screen = PaperScreener(
        lambda texts: np.array([known[text] if text in known else model([text])[0] for text in texts])
    )
    source, counts, held, screened = SciFact(rows), EFFORTS["standard"], 0, []
    gc.freeze()
    for number, claim in claims.items():
        gathering = Gathering(Web(Settings(offline=True, literature={"sources": []})))
        gathering.databases = [source]
        gathering.search(searching.Strategy(topics=[claim]).asked(counts), counts.abstracts, counts.pages)
        best = screen.best(gathering.papers, [claim], counts.papers_read)
        held += any(paper.ids["openalex"].removeprefix("W") in cited[number] for paper in best)
        screened.append(len(gathering.papers))
    print(f"Shortlists that hold a cited paper: {held} of {len(claims)}; median screened {statistics.median(screened)}")


def main(data: Path, folder: Path, *only: str) -> None:
    rows = [(r["doc_id"], r["title"], " ".join(r["abstract"])) for r in lines(data / "scifact/corpus.jsonl")]
    claims = {claim["id"]: claim["claim"] for claim in lines(data / "scifact/claims_dev.jsonl")}
    cited: dict[int, set[str]] = defaultdict(set)
    for row in csv.DictReader((data / "scifact/qrels_dev.csv").read_text().splitlines()):
        cited[int(row["query_id"])].add(row["doc_id"])
    if not (folder / FILE).exists():
        index(rows, folder)
    with Library(folder) as library:
        parts: dict[str, Callable[[], None]] = {
            "ndcg": lambda: ndcg(folder, claims, cited),
            "speed": lambda: speed(library, list(claims.values())),
            "pages": lambda: pages(data),
            "shortlists": lambda: shortlists(rows, library, claims, cited),
        }
        for name in only or parts:
            parts[name]()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
