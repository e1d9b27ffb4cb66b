"""The controls of a search in print: what they are, and what they show of the winner's gain."""

from ai_scientist_nb.documents.markdown import capitalised, listed
from ai_scientist_nb.search.record import ALPHA, FEATURED, LINEAR, Gain
from ai_scientist_nb.search.report.labels import SearchLabels
from ai_scientist_nb.writeup import numbers


def method(labels: SearchLabels) -> str:
    """Describe the controls, and when they were made."""
    search, ladder = labels.search, labels.ladder
    origins = [search.candidate(name).origin for name in ladder]
    ablations, rivals = origins.count("ablation"), sum(each not in ("control", "ablation") for each in origins)
    parts = [f"{search.candidate(LINEAR).title.lower()} on the standardised inputs"] if LINEAR in ladder else []
    if FEATURED in ladder:
        parts.append("the strong baseline given the selected method’s derived features as well")
    if ablations:
        parts.append(f"{numbers.spelt(ablations, 'ablation')} of the selected method")
    if rivals:
        parts.append("the ensemble’s members" if labels.winner.origin == "ensemble" else "the best other candidate")
    if not parts:
        return ""
    return (
        f"For comparison we also scored {listed(parts)}, on the same splits. The comparisons were fixed from the "
        "training cases alone, after the selection, and could not change it."
    )


def difference(labels: SearchLabels, gain: Gain) -> str:
    """Print a paired difference with its interval, and its exact test if it has one."""
    exact = "" if gain.p is None else f", exact *p* {numbers.p_value(gain.p, ALPHA)}"
    return numbers.with_interval(gain.value, gain.ci, labels.decimals_of(gain)) + exact


def results(labels: SearchLabels) -> str:
    """Say which controls the winner did better than, and what its features are worth to the strong baseline."""
    verbs = {"better": "did better than", "unclear": "could not be distinguished from", "worse": "did worse than"}
    sentences: list[str] = []
    for outcome, verb in verbs.items():
        names = [name for name, rung in labels.ladder.items() if labels.outcome(rung.gain) == outcome]
        if rivals := listed([labels.name(labels.search.candidate(name)) for name in names]):
            sentences.append(f"{'It' if sentences else 'The selected method'} {verb} {rivals}.")
    if gain := labels.final.gain_of_features:
        sentences.append(
            f"The derived features gave the strong baseline a gain of "
            f"{difference(labels, gain)}, and the selected method’s gain over that version was "
            f"{difference(labels, labels.ladder[FEATURED].gain)}."
        )
    lost = [labels.name(each) for each in labels.search.controls or [] if each.failure]
    if lost:
        sentences.append(f"{capitalised(listed(lost))} failed and had no test score (@tbl:failures).")
    return " ".join(sentences)


def references(labels: SearchLabels) -> dict[str, str]:
    """Return each control's test score and the winner's gain over it, by their references."""
    values = {}
    for name, rung in labels.ladder.items():
        values[f"best.{name}"] = labels.quantity(rung.tested.score.value)
        values[f"best.difference.{name}"] = difference(labels, rung.gain)
    if gain := labels.final.gain_of_features:
        values["best.gain_of_features"] = difference(labels, gain)
    return values
