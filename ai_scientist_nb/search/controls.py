"""The controls that show where the winner's gain comes from. They are made once it is fixed, and cannot replace it."""

from typing import Any

import numpy as np

from ai_scientist_nb.search.baselines import from_template
from ai_scientist_nb.search.conclusion import predicted_by
from ai_scientist_nb.search.development import CandidateRun
from ai_scientist_nb.search.fits import Fits
from ai_scientist_nb.search.record import FEATURED, LINEAR, STRONG, Candidate, Gain, Rung, Search
from ai_scientist_nb.search.scoring import Scorer
from ai_scientist_nb.study.folder import Study


def linear(search: Search, code: str) -> CandidateRun:
    """Return the linear model on the inputs as they are."""
    title = "Logistic regression" if search.task.classes else "Ridge regression"
    idea = f"{title} on the standardised inputs, with an indicator for each category."
    return CandidateRun(Candidate(id=LINEAR, title=title, idea=idea, origin="control"), code)


def with_features(study: Study, derive: str, strong: str) -> str:
    """Return the strong baseline's code, given what `derive` makes beside the inputs."""
    return from_template(FEATURED, study, derive=derive, strong=strong)


def from_winner(made: dict[str, Any], model: str, winner: Candidate, strong: CandidateRun) -> list[CandidateRun]:
    """Return the controls that a model wrote: the strong baseline with the winner's features, and the ablations."""
    shared: dict[str, Any] = {"model": model, "parents": [winner.id]}
    entries = []
    if made["featured"]:
        title = f"{strong.candidate.title} with derived features"
        idea = "The strong baseline, given the features that the selected method derives as well as the inputs."
        featured = Candidate(id=FEATURED, title=title, idea=idea, origin="control", **shared)
        entries.append(CandidateRun(featured, made["featured"], fixed=strong.code.strip()))
    for number, each in enumerate(made["ablations"], 1):
        ablation = Candidate(id=f"A{number}", title=each["title"], idea=each["idea"], origin="ablation", **shared)
        entries.append(CandidateRun(ablation, each["code"]))
    return entries


def rivals_of(search: Search, winner: Candidate) -> list[str]:
    """Return an ensemble's members, or else the best other candidate on validation."""
    if winner.origin == "ensemble":
        return winner.parents
    return [each.id for each in search.ranking if each in search.entrants and each is not winner][:1]


def score(search: Search, entries: dict[str, CandidateRun], fits: Fits, scorer: Scorer) -> None:
    """Score the controls and the winner's rivals on the test rows, and put them in the search's final record."""
    final, controls = search.final, search.controls or []
    assert final
    for each in controls:
        if each.parents not in ([], [final.winner]):
            each.failure = "The method that it was made from could not be trained for the test set."
    rivals = [name for name in rivals_of(search, search.candidate(final.winner)) if name not in final.passed_over]
    names = [*(each.id for each in controls if not each.failure), *rivals]
    known = [final.winner, *([STRONG] if STRONG in final.against else [])]
    made = dict(zip([*known, *names], predicted_by([*known, *names], entries, fits, "test"), strict=True))
    predicted = {name: values for name, values in made.items() if not isinstance(values, str)}
    draws = {name: scorer.draws(values) for name, values in predicted.items()}

    def gain(of: str, over: str) -> Gain:
        return scorer.with_exact_tests(scorer.compared(draws[of], draws[over]), predicted[of], predicted[over]).gain

    final.ladder = {}
    for name in names:
        if name in draws and np.isfinite(draws[name][0]).all():
            tested = scorer.tested(predicted[name], draws[name])
            final.ladder[name] = Rung(tested=tested, gain=gain(final.winner, name))
        elif name not in rivals:
            reason = made[name] if name not in draws else "Its score is undefined."
            search.candidate(name).failure = f"On the test set: {reason}"
    if FEATURED in final.ladder and STRONG in draws:
        final.gain_of_features = gain(FEATURED, STRONG)
