"""Find the text in which code names a column. Comments, captions and labels are for people, and name none."""

import ast
import re
from collections.abc import Collection, Iterator

OPERATOR = re.compile(r"[~+<>]|[=!]=|\w\(")
QUOTED = r"`[^`]*`|'[^']*'|\"[^\"]*\""
WORD_OPERATOR = re.compile(r"\b(?:and|or|not|in|is|if|else)\b")
# No formula or filter has two operands side by side, and every phrase has.
SIDE_BY_SIDE = re.compile(r"[\w)%]\s+[\w(]")
SHOWN_ARGUMENTS = ("caption", "label", "title", "xlabel", "ylabel")
SHOWING_CALLS = ("set_title", "set_xlabel", "set_ylabel", "suptitle", "title", "xlabel", "ylabel")


def naming_texts(code: str, columns: Collection[str]) -> Iterator[str]:
    """Yield the code's attributes, and those of its strings that are a column's name, a formula or a filter."""
    try:
        tree = ast.parse(code)
    except SyntaxError:
        yield code
        return
    shown = _shown(tree)
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            yield node.attr
        elif isinstance(node, ast.JoinedStr) and node not in shown:
            parts = (str(each.value) if isinstance(each, ast.Constant) else "_" for each in node.values)
            shown.update(node.values)  # A piece of a phrase can look like a formula.
            if _is_expression(text := "".join(parts), columns):
                yield text
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in shown:
            is_listed = node.value in columns or all(word in columns for word in node.value.split())
            if is_listed or _is_expression(node.value, columns):
                yield node.value


def _is_expression(text: str, columns: Collection[str]) -> bool:
    if not OPERATOR.search(text):
        return False
    names = sorted((name for name in columns if " " in name and name in text), key=len, reverse=True)
    bare = re.sub("|".join([QUOTED, *map(re.escape, names)]), "_", text)
    return not SIDE_BY_SIDE.search(WORD_OPERATOR.sub("+", bare))


def _shown(tree: ast.AST) -> set[ast.AST]:
    """The strings that only become a caption, a label or a title, directly or through a variable."""
    nodes, given = list(ast.walk(tree)), list[ast.AST]()
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        given += [each.value for each in call.keywords if each.arg in SHOWN_ARGUMENTS]
        owner, _, name = ast.unparse(call.func).rpartition(".")
        if name in SHOWING_CALLS:
            given += call.args
        elif owner == "record":
            given += call.args[:1] + call.args[2:]
    shown = {part for each in given for part in _pieces(each)}
    read = (node for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load))
    used_otherwise = {node.id for node in read if node not in shown}
    for node in (node for node in nodes if isinstance(node, ast.Assign)):
        if all(isinstance(each, ast.Name) and each.id not in used_otherwise for each in node.targets):
            shown.update(_pieces(node.value))
    return shown


def _pieces(node: ast.AST) -> Iterator[ast.AST]:
    """Without what is computed within the text, which may use a column."""
    yield node
    if isinstance(node, ast.JoinedStr):
        yield from node.values
    elif isinstance(node, ast.BinOp):
        yield from (*_pieces(node.left), *_pieces(node.right))
