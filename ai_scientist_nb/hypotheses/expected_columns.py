"""Which columns a plan expects the data to have."""

import math

from ai_scientist_nb.stats.expressions import columns_in
from ai_scientist_nb.stats.formula import parse_formula
from ai_scientist_nb.stats.methods.registry import method_of
from ai_scientist_nb.study.plan import Hypothesis, Plan


def columns_of(hypothesis: Hypothesis) -> list[str]:
    """Return the columns that a hypothesis names."""
    formula = parse_formula(hypothesis.formula) if hypothesis.formula else None
    names = [*formula.columns, *formula.groups] if formula else []
    names += columns_in(hypothesis.where) if hypothesis.where else []
    names += [*(hypothesis.survey.columns if hypothesis.survey else []), *hypothesis.auxiliary]
    named = (hypothesis.named(field) for field in ("subject", "cluster", "time", "weights"))
    return names + list(filter(None, named))


def columns_read(plan: Plan) -> list[str]:
    """Return the columns that a plan uses and does not make. Only data show a spread or coded table's names."""
    used = [name for each in plan.variable for name in each.items or columns_in(str(each.definition))]
    used += [name for each in plan.exclusion for name in (*columns_in(each.where), each.subject) if name]
    made = {variable.name for variable in plan.variable}
    for table in plan.table:
        own = [*table.by, *table.stack, *table.spread, *filter(None, [table.names if table.spread else None])]
        used += own + [name for text in (*table.summary.values(), table.where) if text for name in columns_in(text)]
        made |= {name for name, text in table.summary.items() if name not in columns_in(text)}
        made |= {*table.columns, *filter(None, [table.names, table.values] if table.stack else [])} - set(own)
    if not any(table.spread or table.is_coded for table in plan.table):
        used = [name for hypothesis in plan.hypothesis for name in columns_of(hypothesis)] + used
    return [name for name in dict.fromkeys(used) if name not in made]


def outcome_columns(plan: Plan) -> set[str]:
    """Return the outcomes, and the columns that they are made from."""
    names = {name for each in plan.hypothesis if each.formula for name in parse_formula(each.formula).outcomes}
    sources = [(each.name, each.items or columns_in(str(each.definition))) for each in plan.variable]
    for table in plan.table:
        sources += [(name, columns_in(text)) for name, text in table.summary.items()]
        sources += [(table.values, table.stack)] if table.values else []
    while more := {column for name, columns in sources if name in names for column in columns} - names:
        names |= more
    return names


def rows_implied(plan: Plan) -> int:
    """Return the fewest rows that a whole session can have, by the conditions and trials that the plan declares."""
    terms, tested = plan.collection, {name for each in plan.hypothesis for name in columns_of(each)}
    if terms is None or terms.count == "rows":
        return 1
    outcomes = outcome_columns(plan)
    within = [each for each in terms.variables if each.within and each.levels and each.name not in outcomes]
    # Two factors need not be crossed, unless trials are counted for each cell.
    sizes = [len(each.levels) for each in within if each.name in tested or terms.trials]
    cells = math.prod(sizes) if terms.trials else max(sizes, default=1)
    repeated = [each for each in plan.hypothesis if method_of(each.test).needs_complete_subjects]
    is_long = any(each.formula and parse_formula(each.formula).terms for each in repeated) and not plan.table
    return max(cells, 2 if is_long else 1) * (terms.trials or 1)


def id_columns(plan: Plan) -> list[str]:
    """Return the columns that a plan takes for its people. Of several random groups, it does not say which they are."""
    named = [each.subject for each in plan.hypothesis] + [each.subject for each in plan.exclusion]
    groups = [parse_formula(each.formula).groups for each in plan.hypothesis if each.formula]
    named += [name for own in groups if len(own) == 1 for name in own]
    return [name for name in dict.fromkeys(named) if name and name != "none"]


def subjects_in(plan: Plan) -> set[str]:
    """Return the names by which a plan tells people apart."""
    named = [each.subject for each in plan.hypothesis] + [each.subject for each in plan.exclusion]
    named += [next(iter(parse_formula(each.formula).groups), None) for each in plan.hypothesis if each.formula]
    return {name for name in named if name and name != "none"}


def check_approved(plan: Plan) -> None:
    """Check that a plan which collects data reads only the variables that were approved."""
    if plan.collection:
        plan.collection.check_approved(name for name in columns_read(plan) if name not in subjects_in(plan))
