"""Every count that `--effort` sets, in one table. The manual's reference is generated from it."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, get_args

EffortLevel = Literal["quick", "standard", "thorough"]
LEVELS: tuple[EffortLevel, ...] = get_args(EffortLevel)


def _row(quick: int, standard: int, thorough: int, meaning: str) -> Any:
    return field(metadata={"quick": quick, "standard": standard, "thorough": thorough, "meaning": meaning})


@dataclass(frozen=True)
class Effort:
    """The counts at one level. A row holds the count at quick, standard and thorough, and then its meaning."""

    # Every stage
    repairs: int = _row(2, 2, 4, "Times that a faulty reply is sent back")
    code_tries: int = _row(3, 5, 8, "Versions of a piece of code, at most")

    # Deliberation. A small model is held to quick, and a panel can raise the proposers and the judges.
    guidelines: int = _row(0, 5, 8, "Guidelines that a role first writes for itself")
    proposers: int = _row(1, 1, 3, "Models that propose")
    judges: int = _row(1, 1, 2, "Models that judge between proposals")
    self_reviews: int = _row(0, 0, 1, "Reviews of its own proposal by each proposer")
    task_levels: int = _row(0, 1, 2, "Times over that a task is split into parts")
    refinements: int = _row(0, 1, 4, "Rounds in which a proposal is validated and refined")
    patience: int = _row(1, 1, 2, "Rounds without gain before a proposal is planned afresh")

    # Literature. OpenAlex allows 100 pages a day without a key.
    queries: int = _row(2, 5, 10, "Exact queries to the databases")
    abstracts: int = _row(300, 3000, 6000, "Abstracts sought")
    pages: int = _row(5, 60, 80, "Pages of 100 papers from each database, at most")
    papers_read: int = _row(10, 30, 60, "Papers read")
    full_texts: int = _row(0, 5, 15, "Full texts fetched")

    # A study of hypotheses
    questions: int = _row(3, 8, 15, "Questions brainstormed, when none is given")
    finalists: int = _row(1, 3, 5, "Questions that are worked up into proposals")
    design_reviews: int = _row(0, 1, 2, "Times that a reviewer may object to the plan")
    proposals_kept: bool = _row(False, True, True, "A follow-up that the study may not run is proposed all the same")

    # An exploration
    exploring_rounds: int = _row(2, 3, 10, "Rounds in which the analyst explores the open part of the data, at most")
    exploring_cells: int = _row(3, 3, 4, "Cells asked of the analyst in each round, at most")
    turns_after_exploring: int = _row(1, 2, 4, "Replies of the supporting analyst after an exploration")
    cells_after_exploring: int = _row(4, 5, 9, "Cells then asked of it, at most")
    lines_after_exploring: int = _row(60, 80, 180, "Lines of code then asked of it")
    raw_tables_after_exploring: bool = _row(False, False, True, "The writer then sees all of code's tables whole")

    # A search
    search_ideas: int = _row(6, 10, 20, "First ideas of a search")
    search_rounds: int = _row(2, 3, 5, "Rounds of a search after the first ideas")
    builds: int = _row(2, 2, 3, "Ideas in a round that build on the best candidates")
    explores: int = _row(1, 2, 3, "Ideas in a round that go elsewhere")
    ablations: int = _row(2, 3, 5, "Versions of a search's winner that each lack one part, at most")
    reflections: int = _row(0, 1, 2, "Reflections on a candidate's plan and on its code; with none, both come at once")
    code_lines: int = _row(120, 200, 300, "Lines of code asked of a candidate, at most")

    # An implementation
    method_ideas: int = _row(1, 3, 5, "New methods proposed, when none is given")
    concepts: int = _row(6, 8, 12, "Concepts that a method is split into, at most")
    advisor_returns: int = _row(0, 1, 3, "Times that the advisor can send working code back")
    further_experiments: int = _row(1, 2, 4, "Experiments beyond the ablations")
    seeds: int = _row(3, 5, 10, "Seeds for each experiment")

    # Supporting and exploratory analyses
    analyst_turns: int = _row(1, 4, 6, "Replies of the analyst, with one more if a cell is still at fault")
    request_turns: int = _row(2, 2, 4, "The same, for the analyses that reviewers ask for")
    analyst_cells: int = _row(4, 9, 12, "Cells asked of the analyst, at most")
    analyst_lines: int = _row(60, 180, 300, "Lines of code asked of the analyst")

    # The paper
    figures_seen: int = _row(2, 4, 6, "Figures that the writer is shown, at most")
    raw_tables_told: bool = _row(False, True, True, "The writer sees code's tables whole, beside the analyst's")
    diagrams: bool = _row(False, False, True, "A model words diagrams of the method even if no data are collected")
    paper_words: int = _row(900, 1400, 3500, "Words asked for in the paper")
    citable_passages: int = _row(4, 10, 42, "Passages of the library that the writer is given")
    omission_repairs: int = _row(0, 1, 1, "Times that the writer is asked for what it left out, before code adds it")
    sentence_repairs: int = _row(1, 1, 2, "Times that a refused sentence of the paper goes back to its writer")
    review_rounds: int = _row(0, 1, 2, "Rounds of review by a model")
    review_points: int = _row(5, 5, 10, "Points that a reviewer is asked for, at most")
    minor_revisions: bool = _row(False, False, True, "The paper is revised even if no point of the review is major")
    reviewers_apart: bool = _row(False, False, True, "In the first round, each reviewer reads alone")

    def after_exploring(self) -> "Effort":
        """Return the counts for a study whose exploration has done most of the looking."""
        return replace(
            self,
            analyst_turns=self.turns_after_exploring,
            analyst_cells=self.cells_after_exploring,
            analyst_lines=self.lines_after_exploring,
            raw_tables_told=self.raw_tables_after_exploring,
        )


EFFORTS = {level: Effort(**{row.name: row.metadata[level] for row in fields(Effort)}) for level in LEVELS}
MEANINGS = {row.name: row.metadata["meaning"] for row in fields(Effort)}
