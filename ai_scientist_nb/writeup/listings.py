"""What can be said of a program by reading it, without running it."""

import ast
import sys
from dataclasses import dataclass

from ai_scientist_nb.documents.markdown import fenced

LIBRARIES = {"sklearn": "scikit-learn", "torch": "PyTorch", "numpy": "NumPy", "scipy": "SciPy", "xgboost": "XGBoost"}
LIBRARIES |= {"lightgbm": "LightGBM", "catboost": "CatBoost", "PIL": "Pillow", "skimage": "scikit-image"}
CONTAINERS = ("DataFrame", "Series", "Index", "Categorical", "Path")
LONGEST_SETTING = 30
MOST_LINES = 250


@dataclass(frozen=True)
class Component:
    """A library's class that the program builds, with the settings that are written out in the call."""

    name: str
    settings: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Program:
    """Python source that is read, and never run."""

    text: str

    @property
    def _nodes(self) -> list[ast.AST]:
        try:
            nodes = list(ast.walk(ast.parse(self.text)))
        except (SyntaxError, ValueError, RecursionError):
            return []
        return sorted(nodes, key=lambda node: (getattr(node, "lineno", 0), getattr(node, "col_offset", 0)))

    @property
    def _imported(self) -> dict[str, str]:
        """The library behind each name."""
        names = {}
        for node in self._nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    library = (getattr(node, "module", None) or alias.name).partition(".")[0]
                    names[alias.asname or alias.name.partition(".")[0]] = library
        return {name: library for name, library in names.items() if library not in sys.stdlib_module_names}

    @property
    def libraries(self) -> list[str]:
        return [LIBRARIES.get(name, name) for name in dict.fromkeys(self._imported.values())]

    @property
    def components(self) -> list[Component]:
        found, imported = [], self._imported
        for call in (node for node in self._nodes if isinstance(node, ast.Call)):
            path = ast.unparse(call.func).split(".")
            if path[0] in imported and all(map(str.isidentifier, path)) and path[-1][0].isupper():
                given = [("", value) for value in call.args] + [(k.arg, k.value) for k in call.keywords if k.arg]
                settings = tuple((name, text) for name, value in given if (text := _literal(value)))
                found.append(Component(path[-1], settings))
        return [each for each in dict.fromkeys(found) if each.name not in CONTAINERS]

    @property
    def constants(self) -> str:
        """Its numbers, which prose about it may repeat. Those in comments and strings could be anything."""
        values = (node.value for node in self._nodes if isinstance(node, ast.Constant))
        numbers = dict.fromkeys(value for value in values if isinstance(value, int | float) and abs(value) < 1e15)
        spelt = [f"{n} {n:,} {n:g} {n:.10f}".rstrip("0") for n in numbers if not isinstance(n, bool)]
        return " ".join([*spelt, "0 zero"])  # Code starts things at zero without writing a number.

    @property
    def listing(self) -> str:
        lines = self.text.strip().splitlines()
        if len(lines) > MOST_LINES:
            lines[MOST_LINES:] = [f"# ... and {len(lines) - MOST_LINES:,} more lines"]
        return fenced("\n".join(lines), "python")


def _literal(node: ast.expr) -> str:
    try:
        text = str(ast.literal_eval(node))
    except (ValueError, TypeError, SyntaxError, RecursionError):
        return ""
    return text if len(text) <= LONGEST_SETTING else ""
