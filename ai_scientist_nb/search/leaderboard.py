"""Where a search stands: its leaderboard and drawings, as the notebook and the panel both show them."""

from ai_scientist_nb.search.record import SEARCH, Candidate, Search
from ai_scientist_nb.search.sketches import Sketch, lineage_of, progress_of
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.records import Record

ORIGINS = {
    "baseline": "baseline",
    "user": "yours",
    "initial": "first idea",
    "builds": "builds on",
    "explores": "new direction",
    "ensemble": "mean of",
}
OUTCOMES = {"better": "better than", "worse": "worse than", "unclear": "not clearly different from"}


class LeaderboardRow(Record):
    """One without a `rank` has failed, or is under way."""

    id: str
    title: str
    rank: int | None = None
    score: str
    origin: str
    detail: str
    failure: str
    notebook: str | None = None
    is_winner: bool


class Leaderboard(Record):
    metric: str
    summary: str
    cautions: list[str]
    rows: list[LeaderboardRow]
    progress: Sketch | None = None
    lineage: Sketch | None = None


def standings_of(study: Study) -> Leaderboard | None:
    if not study.has(SEARCH):
        return None
    search = study.load(Search, SEARCH)
    task, ranks = search.task, {each.id: rank for rank, each in enumerate(search.ranking, 1)}
    unranked = sorted((each for each in search.candidates if each.id not in ranks), key=lambda each: bool(each.failure))
    digits = _digits([each.validation or 0 for each in search.ranking[:10]])
    return Leaderboard(
        metric=f"Validation {task.metric_title}; {'higher' if task.higher_is_better else 'lower'} is better.",
        summary=_summary(search),
        cautions=[f"{leak.column} may leak {leak.target}." for leak in task.leaks] + task.cautions,
        rows=[_standing(study, search, each, ranks.get(each.id), digits) for each in (*search.ranking, *unranked)],
        progress=progress_of(search),
        lineage=lineage_of(search),
    )


def _digits(scores: list[float]) -> int:
    """Enough to tell the leaders apart."""
    return next((n for n in (4, 5) if len({f"{score:.{n}g}" for score in scores}) == len(set(scores))), 6)


def _standing(study: Study, search: Search, candidate: Candidate, rank: int | None, digits: int) -> LeaderboardRow:
    origin = ORIGINS[candidate.origin]
    if candidate.origin in ("builds", "ensemble"):
        origin += f" {', '.join(candidate.parents) or 'the best'}"
    detail = [f"{name} {value:.4g}" for name, value in candidate.by_target.items() if len(candidate.by_target) > 1]
    detail += [f"{candidate.seconds:,.0f} s"] * (candidate.seconds >= 1)
    detail += [f"{candidate.repairs} repair{'s' * (candidate.repairs > 1)}"] * bool(candidate.repairs)
    unscored = "failed" if candidate.failure else "…"
    return LeaderboardRow(
        id=candidate.id,
        title=candidate.title,
        rank=rank,
        score=unscored if candidate.validation is None else f"{candidate.validation:#.{digits}g}".rstrip("."),
        origin=origin,
        detail=" · ".join(detail),
        failure=candidate.failure or "",
        notebook=candidate.notebook if candidate.notebook and study.has(candidate.notebook) else None,
        is_winner=bool(search.final and search.final.winner == candidate.id),
    )


def _summary(search: Search) -> str:
    entrants = search.entrants
    scored, failed = sum(each.validation is not None for each in entrants), sum(bool(each.failure) for each in entrants)
    counts = {"scored": scored, "failed": failed, "under way": len(entrants) - scored - failed}
    tally = ", ".join(f"{count} {what}" for what, count in counts.items() if count) or "none so far"
    if not (final := search.final):
        return f"Candidates: {tally}. The test set is untouched."
    score = final.tested[final.winner].score
    winner = {"baseline": f"the {final.winner} baseline", "ensemble": "the ensemble"}
    named = winner.get(search.candidate(final.winner).origin, final.winner)
    words = [f"The winner is {named}, with a test {search.task.metric_title} of {score.value:.4g}"]
    words += [f"{OUTCOMES[each.gain.outcome]} the {name} baseline" for name, each in final.against.items()]
    passed = [f"{name} was passed over: {why}" for name, why in final.passed_over.items()]
    if search.ensemble and not search.ensemble.won and search.ranking[0].origin == "ensemble":
        passed.append("The ensemble's lead was too small to count.")
    return " ".join([f"Candidates: {tally.removesuffix(' so far')}.", f"{', '.join(words)}.", *passed])
