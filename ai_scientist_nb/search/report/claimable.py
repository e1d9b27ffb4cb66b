"""What a sentence can claim of a search: its gains on the test set, and its ranking on validation."""

from collections.abc import Iterator

from ai_scientist_nb.search.record import FEATURED, STRONG, TRIVIAL, Gain
from ai_scientist_nb.search.report.labels import MOST_NAMED, SearchLabels
from ai_scientist_nb.writeup.claimable import Claimable, Outcome, sign_of


def claimable(entries: SearchLabels) -> Iterator[Claimable]:
    """Yield the selected method against each baseline, overall and by target, against the controls and the ranking."""
    targets = entries.task.targets[:MOST_NAMED] if len(entries.task.targets) > 1 else []
    for target in (None, *targets):
        for baseline in entries.final.against:
            yield _gain(entries, baseline, target)
    for name, rung in entries.ladder.items():
        yield _control(entries, f"best/{name}", "the selected method", _quoted(entries, name), rung.gain)
    if gain := entries.final.gain_of_features:
        yield _control(entries, "best/features", _quoted(entries, FEATURED), _quoted(entries, STRONG), gain)
    better = 1 if entries.task.higher_is_better else -1
    ranked = [
        each for each in (*entries.search.ranking, *(entries.search.controls or [])) if each.validation is not None
    ]
    scores = {entries.row(each): better * (each.validation or 0) for each in ranked}
    effect = "the candidates differed on validation, where a>b means that a did better"
    yield Claimable("search/validation", effect, Outcome("untested"), groups=scores, is_causal=True, is_clause=False)


def _quoted(entries: SearchLabels, name: str) -> str:
    candidate = entries.search.candidate(name)
    return f"{'its ablation ' if candidate.origin == 'ablation' else ''}“{entries.row(candidate)}”"


def _control(entries: SearchLabels, name: str, ours: str, theirs: str, gain: Gain) -> Claimable:
    outcome = Outcome("unclear" if entries.outcome(gain) == "unclear" else "effect", sign_of(gain.value))
    said = (
        f"{ours} {verb} {theirs} on the test set" for verb in ("differed from", "did better than", "did worse than")
    )
    effect, up, down = said
    return Claimable(name, effect, outcome, up, down, is_causal=True)


def _gain(entries: SearchLabels, baseline: str, target: str | None) -> Claimable:
    gain = entries.gain(baseline, target)
    assert gain
    is_clear = gain.outcome == "worse" or entries.beats(baseline, target)
    ours, theirs = "the selected method", f"the {baseline} baseline"
    theirs += ", which has no skill," if baseline == TRIVIAL else ""
    scope = f"on the test set for {entries.column(target)}" if target else "on the test set"
    named = f"{ours} ({entries.row(entries.winner)}) differed from {entries.row(entries.search.candidate(baseline))}"
    return Claimable(
        f"best/{baseline}{entries.task.targets.index(target) + 1}" if target else f"best/{baseline}",
        f"{named} {scope}",
        Outcome("effect" if is_clear else "unclear", sign_of(gain.value)),
        f"{ours} did better than {theirs} {scope}",
        f"{ours} did worse than {theirs} {scope}",
        is_causal=True,
    )
