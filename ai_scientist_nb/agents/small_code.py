"""What code does for a small model's cell: it adds what was left out, and finds slips that would raise no error."""

import ast
import re
from collections.abc import Iterator

from ai_scientist_nb.data import masking
from ai_scientist_nb.execution.brief_namespace import IMPORTS, OTHERS
from ai_scientist_nb.execution.workbench import CellOutcome

LEVELS = re.compile(r"(?m)^  (.+?): one of (\[.*\])")
TABLE = re.compile(r"(?m)^(\w+): DataFrame")
NOTHING = re.compile(r"(?:np\.float64\()?nan\)?\Z|.*(?:statistic|pvalue)=(?:np\.float64\()?nan|Empty DataFrame|Series\(\[\]")


def completed(code: str, variables: str) -> str:
    """Return the code with the imports that it needs, and showing what its last line assigns."""
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError, RecursionError):
        return code
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    taken = {*TABLE.findall(variables), *re.findall(r"(\w+) \(", variables.partition(OTHERS)[2])}
    taken |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
    taken |= {node.asname or node.name for node in ast.walk(tree) if isinstance(node, ast.alias)}
    imports = [line for name, line in IMPORTS.items() if name not in taken and any(n.id == name for n in names)]
    shown = [ast.unparse(last.targets[0])] if tree.body and isinstance(last := tree.body[-1], ast.Assign) else []
    return "\n".join([*imports, *([""] if imports else []), code, *shown])


def slips_in(code: str, variables: str, task: str) -> list[str]:
    """Return what is wrong with code that parses, and might run, but would give a wrong result or lose data."""
    tree = ast.parse(code)
    return list(dict.fromkeys([*_unknown_levels(tree, variables), *_replaced_tables(tree, variables, task)]))


def _unknown_levels(tree: ast.Module, variables: str) -> Iterator[str]:
    """A comparison with a value that the column lacks selects nothing, and a count of nothing looks like an answer."""
    levels = dict(LEVELS.findall(variables))
    written = {repr(_column_of(node)) for node in ast.walk(tree) if isinstance(getattr(node, "ctx", None), ast.Store)}
    for node in ast.walk(tree):
        match node:
            case ast.Compare(left=column, ops=[ast.Eq() | ast.NotEq()], comparators=[value]):
                values = [value]
            case ast.Call(func=ast.Attribute(value=column, attr="isin"), args=[ast.List(elts=values)]):
                pass
            case _:
                continue
        if (name := repr(_column_of(column))) in levels.keys() - written:
            known = masking.restore(levels[name])
            for each in values:
                if isinstance(each, ast.Constant) and isinstance(each.value, str) and repr(each.value) not in known:
                    yield f"{name} is never {each.value!r}. It is one of {levels[name]}."


def _column_of(node: ast.AST) -> object:
    match node:
        case ast.Subscript(slice=ast.Constant(value=name)) | ast.Attribute(attr=name):
            return name
    return None


def _replaced_tables(tree: ast.Module, variables: str, task: str) -> Iterator[str]:
    """A small model is apt to make up data, and to filter the user's table in place."""
    tables, named = set(TABLE.findall(variables)), set(re.findall(r"\w+", task))
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    for node in ast.walk(tree):
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if name in tables:
                sources = {each.id for each in ast.walk(value) if isinstance(each, ast.Name)}
                if not sources & tables and "pd" in sources:
                    yield f"{name} holds the data already. Use it as it is."
                elif name in sources and name not in named:
                    yield f"Leave {name} as it is, and give the result a new name."
    del used


def emptiness_of(outcome: CellOutcome) -> str | None:
    """Return what is wrong with a result that is missing or empty, if it is."""
    if NOTHING.match(outcome.text):
        return f"It gave {outcome.text[:80]}. Check the selection, and drop missing values first."
    return None
