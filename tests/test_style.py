"""What keeps the source easy to find one's way in."""

import ast
from collections import Counter

import pytest
from support.needs import ROOT

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@pytest.fixture(scope="module")
def modules():
    paths = sorted((ROOT / "ai_scientist_nb").rglob("*.py"))
    return {str(path.relative_to(ROOT)): ast.parse(path.read_text(encoding="utf-8")) for path in paths}


def is_condition(node):
    is_call = isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("bool", "any", "all", "isinstance")
    return is_call or isinstance(node, ast.Compare | ast.BoolOp) or isinstance(getattr(node, "op", None), ast.Not)


def is_text_times_condition(node):
    if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)):
        return False
    is_text = isinstance(node.left, ast.JoinedStr | ast.List) or isinstance(getattr(node.left, "value", 0), str)
    return is_text and is_condition(node.right)


def test_every_public_function_and_class_has_a_docstring(modules):
    public = [
        (file, node)
        for file, tree in modules.items()
        for node in tree.body
        if isinstance(node, DEFINITIONS) and not node.name.startswith("_")
    ]
    assert public and [f"{file}: {node.name}" for file, node in public if not ast.get_docstring(node)] == []


def test_no_two_classes_have_one_name(modules):
    names = Counter(node.name for tree in modules.values() for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_text_is_multiplied_by_a_condition(modules):
    assert is_text_times_condition(ast.parse('"s" * (n != 1)', mode="eval").body)
    places = [(file, node) for file, tree in modules.items() for node in ast.walk(tree)]
    assert [f"{file}:{node.lineno}" for file, node in places if is_text_times_condition(node)] == []
