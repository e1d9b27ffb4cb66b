"""Doubts about a survey's design: which columns, if any, give its strata and its clusters."""

from typing import Any, Literal

from pandas.api.types import is_numeric_dtype

from ai_scientist_nb.hypotheses.doubts.case import Case, Doubt, confirmed, is_whole
from ai_scientist_nb.hypotheses.doubts.units import units_in
from ai_scientist_nb.stats.catalogue import as_alternative
from ai_scientist_nb.study.questions import Option

MOST_OFFERED = 8
WORDS = {"strata": "strata", "cluster": "clusters"}
ELSEWHERE = "Write a plan that names it under [survey]."


def as_survey(case: Case, weights: str, text: str) -> Option:
    """Return the answer that a column holds sampling weights. Alternatives that name another test cannot stay."""
    hypothesis = case.hypothesis
    setting: dict[str, Any] = {"survey": {"weights": weights}}
    if hypothesis.weights:
        setting["weights"] = "none"
    if (cluster := hypothesis.named("cluster")) in case.table:
        setting |= {"survey": {"weights": weights, "cluster": cluster}, "cluster": "none"}
    kept = [each for each in hypothesis.alternatives if not (as_alternative(each).test or as_alternative(each).robust)]
    if kept != hypothesis.alternatives:
        setting["alternatives"] = [each if isinstance(each, str) else each.plain() for each in kept]
        text += " The alternatives that name another test are dropped."
    return Option(text=text, setting=setting, stated=confirmed(f"{weights} holds the survey's sampling weights"))


def which_strata(case: Case) -> Doubt | None:
    """Ask for the strata of a survey that an answer has brought in."""
    survey = case.hypothesis.survey
    if not survey or survey.strata or not _is_from_answer(case):
        return None
    evidence = "A survey's errors depend on its strata: the parts of the population that were each sampled separately."
    return _asking(case, "strata", evidence, _candidates(case))


def which_clusters(case: Case) -> Doubt | None:
    """Ask for the clusters of such a survey, or of one that names none although its rows seem to share a unit."""
    survey = case.hypothesis.survey
    if not survey or survey.cluster or (_is_from_answer(case) and not survey.strata):
        return None
    names = [name for unit in units_in(case) for name in unit.columns if name not in survey.columns]
    names += _candidates(case) if _is_from_answer(case) else []
    evidence = "A survey's errors depend on its clusters: the areas, schools or households that were sampled first."
    return _asking(case, "cluster", evidence, names)


def _is_from_answer(case: Case) -> bool:
    return bool(case.plan and not case.plan.by_id()[case.hypothesis.id].survey)


def _candidates(case: Case) -> list[str]:
    """Complete columns of labels that recur. A file keeps its design together, so those near the weights come first."""
    survey, table = case.hypothesis.survey, case.table
    assert survey

    def is_label(name: str) -> bool:
        values = table[name]
        is_named = is_whole(values) or not is_numeric_dtype(values)
        return is_named and not values.hasnans and 1 < values.nunique() <= len(values) / 1.5

    place = {name: at for at, name in enumerate(table)}
    others = [name for name in table if name not in (*survey.columns, case.formula.outcome)]
    return list(filter(is_label, sorted(others, key=lambda name: abs(place[name] - place[survey.weights]))[:50]))


def _asking(case: Case, field: Literal["strata", "cluster"], evidence: str, names: list[str]) -> Doubt | None:
    survey, what = case.hypothesis.survey, WORDS[field]
    if not (survey and names):
        return None
    options = [
        Option(
            text=f"{name}, which has {case.table[name].nunique():,} values.",
            setting={"survey": survey.plain() | {field: name}},
            stated=confirmed(f"{name} gives its {what}"),
        )
        for name in list(dict.fromkeys(names))[:MOST_OFFERED]
    ]
    setting, stated = {"survey": survey.plain() | {field: "none"}}, confirmed(f"the survey had no {what}")
    options += [
        Option(text="There were none.", setting=setting, stated=stated),
        Option(text="Another.", stop=ELSEWHERE),
    ]
    return Doubt(evidence, f"Which column gives the {what}?", options, about=field)
