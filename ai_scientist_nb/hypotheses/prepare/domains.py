"""Keep a survey's whole sample in view, where the plan's preparation removes some of its sampling units."""

import pandas as pd

from ai_scientist_nb.hypotheses.prepare.preparer import apply_plan
from ai_scientist_nb.hypotheses.prepare.table_steps import Frames
from ai_scientist_nb.stats.formula import quoted
from ai_scientist_nb.stats.sampling_limits import units_in_stratum
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.plan import Hypothesis, Plan
from ai_scientist_nb.study.preparation import Variable
from ai_scientist_nb.study.survey_design import SurveyDesign

NAME = "units_sampled"


def with_whole_sample(plan: Plan, raw: Frames, frames: Frames, study: Study | None = None) -> Plan:
    """Return the plan with a variable that counts each stratum's units before any are removed, wherever some are."""
    surveyed = [each for each in plan.hypothesis if each.survey and not each.survey.sampled]
    if not (surveyed and frames and (plan.exclusion or plan.table)):
        return plan
    variables, changed = list(plan.variable), {}
    for hypothesis in surveyed:
        survey, table = hypothesis.survey, frames[str(hypothesis.table)]
        assert survey
        source = _source(plan, hypothesis, frames)
        whole = raw
        if source not in raw or not set(survey.columns) <= set(raw[source]):  # The plan makes part of the design.
            whole = apply_plan(plan.model_copy(update={"exclusion": []}), raw, study)[0]
        if _counts(survey, whole[source]) == _counts(survey, table):
            continue
        definition = _definition(survey)
        known = next((each for each in variables if (each.definition, each.table) == (definition, source)), None)
        if known is None:
            taken, name = {*(each.name for each in variables), *(n for frame in frames.values() for n in frame)}, NAME
            while name in taken:
                name += "_"
            variables.append(known := Variable(name=name, definition=definition, table=source))
        changed[hypothesis.id] = hypothesis.model_copy(
            update={"survey": survey.model_copy(update={"sampled": known.name})}
        )
    return plan.model_copy(update={"variable": variables, "hypothesis": list((plan.by_id() | changed).values())})


def _source(plan: Plan, hypothesis: Hypothesis, frames: Frames) -> str:
    """The earliest table that has the design, and whose rows and columns the hypothesis's own table keeps."""
    assert hypothesis.survey
    name, made = str(hypothesis.table), {table.name: table for table in plan.table}
    while (step := made.get(name)) and not (step.summary or step.stack or step.spread or step.is_coded):
        source = step.source or next(iter(frames))
        source = source if source in frames else source.rpartition(".")[0]
        if not set(hypothesis.survey.columns) <= set(frames[source]):
            break
        name = source
    return name


def _counts(survey: SurveyDesign, table: pd.DataFrame) -> dict[object, float]:
    strata = table[name] if (name := survey.named("strata")) else [0] * len(table)
    return dict(units_in_stratum(survey, table).groupby(strata).first())


def _definition(survey: SurveyDesign) -> str:
    strata, cluster = survey.named("strata"), survey.named("cluster")
    parts = [*([quoted(cluster)] if cluster else []), *([f"by={quoted(strata)}"] if strata else [])]
    return f"{'distinct' if cluster else 'count'}({', '.join(parts)})"
