"""The columns from which a small model's worked examples are made. It would copy the names of a made-up table."""

import ast
import re
from contextlib import suppress
from dataclasses import dataclass, field

FIRST_TABLE = re.compile(r"(\w+): DataFrame(.*)(?:\n  .*)*")
NAME = re.compile(r"""(?m)^  ('.*?'|".*?"): """)
COLUMN = re.compile(rf"{NAME.pattern}(float|dates as text|datetime|one of (\[.*\]))")


@dataclass
class ExampleTable:
    """The first table of some variables. `code` gives it in pandas, and `rest` describes the other variables."""

    described: str = ""
    rest: str = ""
    code: str = ""
    columns: list[str] = field(default_factory=list)
    numbers: list[str] = field(default_factory=list)
    dates: list[str] = field(default_factory=list)
    # Each is a column and its levels, those with the fewest first.
    groups: list[tuple[str, list[str]]] = field(default_factory=list)

    @classmethod
    def of(cls, variables: str) -> "ExampleTable":
        """Read it from the text of `execution/brief_namespace.py`."""
        if not (found := FIRST_TABLE.match(variables)):
            return cls(rest=variables)
        code = f"{found[1]}.to_pandas()" if found[2].startswith(" of Polars") else found[1]
        table = cls(found[0], variables[found.end() :].strip(), code, NAME.findall(found[0]))
        for name, kind, levels in COLUMN.findall(found[0]):
            with suppress(SyntaxError, ValueError):
                if not levels:
                    (table.numbers if kind == "float" else table.dates).append(ast.literal_eval(name))
                elif len(listed := ast.literal_eval(levels)) > 1:
                    table.groups.append((ast.literal_eval(name), listed))
        table.groups.sort(key=lambda group: len(group[1]))
        return table

    @staticmethod
    def quoted(text: str) -> str:
        """Return a text as Python writes it."""
        return repr(text)
