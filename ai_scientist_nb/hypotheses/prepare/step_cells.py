"""The pandas of each step of a preparation. Every step finds its rows in `table`, and leaves them there."""

from collections.abc import Callable

import pandas as pd
from pandas.api.types import is_numeric_dtype

from ai_scientist_nb.data.scales import keyed_items
from ai_scientist_nb.data.tables import level_name
from ai_scientist_nb.hypotheses.prepare.table_steps import TableStep
from ai_scientist_nb.stats.codegen.definitions import PandasExpression
from ai_scientist_nb.stats.codegen.python import python_literal as quoted
from ai_scientist_nb.stats.codegen.writer import Lines, NoForm
from ai_scientist_nb.stats.expressions import OVER_ROWS, columns_in, computed
from ai_scientist_nb.study.preparation import DerivedTable, Exclusion, Variable

# The name of the table as it was before any exclusion, by which a level that has gone is known to be no misspelling.
WHOLE = "before_exclusions"


def deriving(variable: Variable, frame: pd.DataFrame, values: pd.Series) -> Lines:
    """Return the lines that add a variable, whose `values` the preparer found, and summarise it."""
    target = f"table[{quoted(variable.name)}]"
    if variable.items:
        lines = _scoring(variable, frame, target)
    else:
        text = str(variable.definition)
        try:
            made = PandasExpression(text, frame).as_column()
        except NoForm:
            made = f"computed({quoted(text)}, table)"
        given = computed(text, frame)
        if variable.codes:
            made = f"{_bracketed(made)}.map({quoted(_codes(given, values))})"
        elif is_numeric_dtype(given) and not is_numeric_dtype(values):
            made = f'{_bracketed(made)}.map("{{:.15g}}".format, na_action="ignore")  # As the names of groups.'
        lines = [f"{target} = {made}"]
    is_few = not is_numeric_dtype(values) or values.iloc[:1000].nunique() <= 2
    return [*lines, f"{target}.value_counts(dropna=False)" if is_few else f"{target}.describe()"]


def _bracketed(code: str) -> str:
    return code if code.startswith("table[") and code.index("]") == len(code) - 1 else f"({code})"


def _codes(given: pd.Series, values: pd.Series) -> dict[object, object]:
    pairs = pd.DataFrame({"old": given, "new": values}).dropna().drop_duplicates().sort_values("old")
    return dict(zip(pairs.old.tolist(), pairs.new.tolist(), strict=True))


def _scoring(variable: Variable, frame: pd.DataFrame, target: str) -> Lines:
    lines, count = [f"items = table[{quoted(variable.items)}]"], len(variable.items)
    answers = keyed_items(variable.model_copy(update={"reverse": []}), frame)
    if coded := [name for name in variable.items if not answers[name].equals(frame[name])]:
        codes = {old: new for name in coded for old, new in _codes(frame[name], answers[name]).items()}
        lines += [
            f"codes = {quoted(codes)}",
            f"for name in {quoted(coded)}:",
            "    items[name] = items[name].map(codes)",
        ]
    if variable.reverse and variable.range:
        turned = f"items[{quoted(variable.reverse)}]"
        lines.append(f"{turned} = {quoted(sum(variable.range))} - {turned}")
    total = f"items.sum(axis=1, min_count={variable.least_items or count})"
    if variable.score == "mean":
        return [*lines, f"{target} = {total} / items.count(axis=1)"]
    return [*lines, f"{target} = {total}" + (f" * ({count} / items.count(axis=1))" if variable.least_items else "")]


def excluding(exclusion: Exclusion, frame: pd.DataFrame, whole: pd.DataFrame) -> Lines:
    """Return the lines that find the rows of an exclusion, show them and remove them."""
    lines, shown = [f"excluded = {_condition(exclusion.where, frame, whole)}"], columns_in(exclusion.where)
    if exclusion.subject:
        subject, shown = f"table[{quoted(exclusion.subject)}]", [exclusion.subject, *shown]
        lines.append(f"excluded |= {subject}.isin({subject}[excluded].dropna())  # With all their other rows.")
    shown = [name for name in dict.fromkeys(shown) if name in frame]
    return [*lines, f"prepare.show_removed(table.loc[excluded, {quoted(shown)}], of=table)", "table = table[~excluded]"]


def _condition(where: str, frame: pd.DataFrame, whole: pd.DataFrame | None = None) -> str:
    try:
        return PandasExpression(where, frame, whole).as_condition()
    except NoForm:
        return f"matching({quoted(where)}, table{'' if whole is None or whole is frame else f', {WHOLE}'})"


def making(step: TableStep, made: pd.DataFrame) -> Lines:
    """Return the lines that make one table from another, as the preparer `made` it."""
    plan, frame, keys = step.table, step.frames[step.source], step.table.by
    if plan.is_coded:
        return [f"table = prepare.made_by_code(stage, {quoted(plan.name)})", "table.head()"]
    lines = [f"table = tables[{quoted(step.source)}]"]
    if plan.where:
        shown = quoted([name for name in columns_in(plan.where) if name in frame])
        lines.append(f"selected = {_condition(plan.where, frame)}")
        lines += [f"prepare.show_removed(table.loc[~selected, {shown}], of=table)", "table = table[selected]"]
        frame = TableStep(plan, step.source, step.other, step.frames, None).selected()
    needed = [*keys, *filter(None, [plan.names])] if plan.summary or plan.spread else []
    if frame[needed].isna().any(axis=None):
        lines.append(f"table = table.dropna(subset={quoted(needed)})")
        frame = frame.dropna(subset=needed)
    if plan.summary:
        lines += _summarising(plan, frame, made)
    elif plan.spread:
        lines += _spreading(plan, frame, made)
    elif plan.stack:
        names = f"var_name={quoted(plan.names)}, value_name={quoted(plan.values)}"
        lines += [
            f"stacked = {quoted(plan.stack)}",
            f"table = table.melt(table.columns.drop(stacked), stacked, {names})",
        ]
    elif step.other:
        how, right = "left" if plan.unmatched == "keep" else "inner", step.frames[step.other]
        lines.append(f"other = tables[{quoted(step.other)}].dropna(subset={quoted(keys)})")
        suffixes = quoted(["", f"_{step.other}"])
        lines.append(f'table = table.merge(other, on={quoted(keys)}, how="{how}", suffixes={suffixes})')
        twins = [f"{name}_{step.other}" for name in right if name in frame and name not in keys]
        if same := [name for name in twins if name not in made]:
            lines.append(f"table = table.drop(columns={quoted(same)})  # The two tables agree on these.")
    return [*lines, "table = table.set_axis(range(1, len(table) + 1))", "table.head()"]


def _summarising(plan: DerivedTable, frame: pd.DataFrame, made: pd.DataFrame) -> Lines:
    keys, own = quoted(plan.by), set(frame)
    lines = [f"summary = pd.DataFrame(index=table.groupby({keys}).size().index)"]
    for name, text in ((name, text) for name, text in plan.summary.items() if name not in plan.by):
        used, code = columns_in(text), None
        if used and not own & set(used) and not any(f"{each}(" in text.replace(" ", "") for each in OVER_ROWS):
            code = _form(PandasExpression(text, made, frame="summary").as_column)
        if code is None:
            if earlier := [column for column in used if column not in frame]:
                lines.append(f"table = table.join(summary[{quoted(earlier)}], on={keys})")
                frame = frame.join(made.set_index(plan.by)[earlier], on=plan.by)
            by = ", ".join(f"table[{quoted(key)}]" for key in plan.by)
            code = _form(PandasExpression(text, frame, by=plan.by).as_summary)
            code = code or f"computed({quoted(text)}, table, {keys}).groupby([{by}]).first()"
        lines.append(f"summary[{quoted(name)}] = {code}")
    return [*lines, "table = summary.reset_index()"]


def _form(write: Callable[[], str]) -> str | None:
    try:
        return write()
    except NoForm:
        return None


def _spreading(plan: DerivedTable, frame: pd.DataFrame, made: pd.DataFrame) -> Lines:
    keys, names = quoted(plan.by), str(plan.names)
    levels = sorted(frame[names].unique().tolist())
    new = {f"{column}_{level_name(level)}" for column in plan.spread for level in levels}
    constant = [name for name in made if name not in new and name not in plan.by]
    level = "{level:.15g}" if is_numeric_dtype(frame[names]) else "{level}"
    return [
        f"wide = table.groupby({keys})[{quoted(constant)}].first()  # The columns with one value for each key.",
        f"for name in {quoted(plan.spread)}:",
        f"    spread = table.pivot(index={keys}, columns={quoted(names)}, values=name)",
        f'    wide = wide.join(spread.rename(columns=lambda level: f"{{name}}_{level}"))',
        "table = wide.reset_index()",
    ]
