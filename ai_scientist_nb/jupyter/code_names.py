"""Which variables a cell's code reads and changes, as far as its text shows."""

import ast
from collections.abc import Iterator, Mapping
from typing import Any

from IPython.core.inputtransformer2 import TransformerManager

SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
EXPRESSION_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
TIMING = ("%%time", "%time ")


def parsed(code: str) -> ast.Module:
    """Parse a cell, with its magics as calls. One that cannot be parsed did nothing."""
    for magic in TIMING:
        code = code.replace(magic, "")
    try:
        return ast.parse(TransformerManager().transform_cell(code))
    except (SyntaxError, ValueError):
        return ast.Module([], [])


def names_in(node: ast.AST) -> set[str]:
    """Return every name that the code mentions."""
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def texts_in(node: ast.AST) -> list[str]:
    """Return the code's string literals."""
    return [each.value for each in ast.walk(node) if isinstance(each, ast.Constant) and isinstance(each.value, str)]


def changed_by(node: ast.AST, variables: Mapping[str, Any]) -> Iterator[str]:
    """Yield the names that the code assigns, or whose contents it changes. Imports are left out."""
    if isinstance(node, SCOPES):
        yield node.name
    elif isinstance(node, ast.Name | ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load):
        yield from _owner(node)
    elif not isinstance(node, EXPRESSION_SCOPES):
        if isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call):
            is_container = (isinstance(variables.get(name), list | dict | set) for name in _owner(call.func))
            yield from _owner(call.func) if is_in_place(call) or any(is_container) else ()
        for child in ast.iter_child_nodes(node):
            yield from changed_by(child, variables)


def imported_by(tree: ast.Module) -> set[str]:
    """Return the names that the code's imports bind."""
    return {each.asname or each.name.partition(".")[0] for each in ast.walk(tree) if isinstance(each, ast.alias)}


def made_anew(tree: ast.Module) -> set[str]:
    """Return the names that the code assigns before it reads them, so that their old values do not matter."""
    read, made = set[str](), set[str]()
    for statement in tree.body:
        if isinstance(statement, ast.Assign):
            read |= names_in(statement.value)
            parts = (part for each in statement.targets for part in getattr(each, "elts", [each]))
            made |= {part.id for part in parts if isinstance(part, ast.Name)} - read
        elif isinstance(statement, SCOPES):
            made |= {statement.name} - read
        read |= names_in(statement)
    return made


def is_in_place(node: ast.AST) -> bool:
    """Say whether an expression is a call with pandas' `inplace`."""
    return isinstance(node, ast.Call) and any(keyword.arg == "inplace" for keyword in node.keywords)


def _owner(node: ast.AST) -> list[str]:
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return [node.id] if isinstance(node, ast.Name) else []
