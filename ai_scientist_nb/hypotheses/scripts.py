"""`scripts/analysis.py` and `scripts/analysis.R`, which repeat each planned test with nothing of this package."""

import inspect
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

import pandas as pd
import pyarrow as pa
from pandas.api.types import is_bool_dtype, is_numeric_dtype
from pyarrow import csv

from ai_scientist_nb.hypotheses.prepare.table_steps import Frames
from ai_scientist_nb.stats.catalogue import settled
from ai_scientist_nb.stats.code_snippets import Snippet, comment, imports_for, names_in, snippet
from ai_scientist_nb.stats.codegen.python import PythonCode, python_literal
from ai_scientist_nb.stats.codegen.r import RCode, r_literal
from ai_scientist_nb.stats.codegen.recipes import RECIPES
from ai_scientist_nb.stats.codegen.writer import Lines, NoForm
from ai_scientist_nb.stats.expressions import columns_in, matching
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.files import Writer
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.results import Result

FOLDER = "scripts"
ABOUT = """Repeat each planned test, and print its estimate, statistic and p, before any correction for multiple tests.
Run it in the study's folder: {}"""
PYTHON_SHOW = """def show(name, **answers):
    print(f"{name}:", ", ".join(f"{key} = {value:.6g}" for key, value in answers.items() if value is not None))"""
RECORD_STAND_IN = """# Custom code imports `record` from the study's package. Here that only prints what it is given.
package, record = types.ModuleType("ai_scientist_nb"), types.ModuleType("ai_scientist_nb.record")
record.value = record.estimate = record.table = lambda *given, **named: print(*given, *named.values(), sep="; ")
package.record, package.__path__ = record, []
sys.modules |= {"ai_scientist_nb": package, "ai_scientist_nb.record": record}"""
R_START = """invisible(Sys.setlocale("LC_COLLATE", "C"))  # Levels sort as they do in the study, whatever the language.
if (!l10n_info()[["UTF-8"]]) invisible(Sys.setlocale("LC_CTYPE", "C.UTF-8"))

read_table <- function(file, columns, types) {
  setNames(read.csv(file, colClasses = types, na.strings = "", encoding = "UTF-8"), columns)
}

show <- function(name, ...) {
  answers <- lapply(list(...), as.numeric)
  cat(name, ": ", paste(sprintf("%s = %.6g", names(answers), unlist(answers)), collapse = ", "), "\\n", sep = "")
}"""


@dataclass
class Scripts:
    """Gathers the tests, and then gives the files: both scripts, and for R the columns that they read, as CSV."""

    tables: Frames
    seed: int = 0
    python: Lines = field(default_factory=list)
    r: Lines = field(default_factory=list)
    # For each table: the columns that R reads, and a column of marks for each filter that is not written out.
    columns: dict[str, dict[str, pd.Series]] = field(default_factory=lambda: defaultdict(dict))
    custom: dict[str, str] = field(default_factory=dict)

    def add_failure(self, hypothesis: Hypothesis, reason: str) -> None:
        """Have both scripts say why a hypothesis has no result."""
        self._begin(hypothesis)
        self._say(f"{hypothesis.id} has no result: {reason}.")

    def add(self, hypothesis: Hypothesis, result: Result) -> None:
        """Add the test that gave this result. For a fallback, `hypothesis` is as the fallback changes it."""
        name, table = str(hypothesis.table), self.tables[str(hypothesis.table)]
        seen = settled(hypothesis, table)
        self._begin(hypothesis)
        if result.planned_test:
            self._say(f"{hypothesis.id} used its fallback, since {result.fallback_reason}.")
        for code in (PythonCode(seen, table), RCode(seen, table)):
            try:
                found = snippet(code, self._condition(code, hypothesis))
            except NoForm as reason:
                language = "Python" if isinstance(code, PythonCode) else "R"
                self._say(f"{hypothesis.id} has no {language} form here, since {reason}.", language)
                continue
            answers = [each for each in found.answers if getattr(result, each) is not None]
            if isinstance(code, PythonCode):
                self._in_python(hypothesis, found, answers)
            else:
                self.columns[name] |= {column: table[column] for column in code.read}
                self._in_r(hypothesis, found, answers)

    def add_custom(self, hypothesis: Hypothesis, code: str, tables: list[str]) -> None:
        """Add a custom analysis, whose frozen code the Python script runs."""
        file, name = f"{FOLDER}/custom/{hypothesis.id}.py", python_literal(hypothesis.table)
        self.custom[file] = code
        self._begin(hypothesis)
        self._say(f"{hypothesis.id} has no R form here, since it is a custom analysis in Python: see {file}.", "R")
        paths = python_literal({each: layout.prepared(each) for each in tables})
        selected = f"[{self._marks(hypothesis, 'Python')}]" if hypothesis.where else ""
        self.python += [
            "# A custom analysis. A model may have written it, and here no sandbox confines it, so read it first.",
            f"tables = {{name: pd.read_parquet(file).reset_index(drop=True) for name, file in {paths}.items()}}",
            f"tables[{name}] = tables[{name}]{selected}.reset_index(drop=True)",
            f"random.seed({self.seed})",
            f"np.random.seed({self.seed})",
            f'answer = runpy.run_path("{file}")["analyse"](tables[{name}].copy(), tables)',
            f'show("{hypothesis.id}", **{{key: answer.get(key) for key in ("estimate", "se", "statistic", "p")}})',
        ]

    def files(self) -> Iterator[tuple[str, bytes | Writer]]:
        """Yield each file's name in the study, and its content."""
        yield f"{FOLDER}/analysis.py", self._python_script().encode()
        yield f"{FOLDER}/analysis.R", self._r_script().encode()
        yield from ((file, code.encode()) for file, code in self.custom.items())
        for name, columns in self.columns.items():
            yield _data_file(name), partial(csv.write_csv, _as_arrow(columns))

    def _begin(self, hypothesis: Hypothesis) -> None:
        for lines in (self.python, self.r):
            lines += ["", comment(f"{hypothesis.id}. {hypothesis.statement}")]

    def _say(self, text: str, language: str | None = None) -> None:
        text = comment(text).removeprefix("# ")
        if language != "R":
            self.python.append(f"print({python_literal(text)})")
        if language != "Python":
            self.r.append(f"writeLines({r_literal(text)})")

    def _condition(self, code: PythonCode | RCode, hypothesis: Hypothesis) -> str | None:
        if not hypothesis.where:
            return None
        try:
            condition = code.condition(hypothesis.where)
        except NoForm:
            return self._marks(hypothesis, "Python" if isinstance(code, PythonCode) else "R")
        named = [name for name in columns_in(hypothesis.where) if name in code.table]
        self.columns[str(hypothesis.table)] |= {name: code.table[name] for name in named}
        return condition

    def _marks(self, hypothesis: Hypothesis, language: str) -> str:
        """Store which rows a filter selects, and return the condition that reads that."""
        name, mark = str(hypothesis.table), f"selected for {hypothesis.id}"
        while mark in self.tables[name]:
            mark += "_"
        self.columns[name][mark] = matching(str(hypothesis.where), self.tables[name]).astype(float)
        lines = self.python if language == "Python" else self.r
        lines.append(comment(f"The study has marked the rows where {hypothesis.where}"))
        if language == "R":
            return f'table[["{mark}"]] == 1'
        return f'pd.read_csv({python_literal(_data_file(name))})["{mark}"].to_numpy() == 1'

    def _in_python(self, hypothesis: Hypothesis, found: Snippet, answers: list[str]) -> None:
        self.python += [f"table = pd.read_parquet({python_literal(layout.prepared(str(hypothesis.table)))})"]
        self.python += [*found.rows, *found.test]
        self.python += [f'show("{hypothesis.id}", {", ".join(f"{each}={each}" for each in answers)})']
        self.python += ["print(comparisons.to_string())"] if found.compares else []
        for convention in found.conventions:
            self._say(f"{hypothesis.id} may differ. {convention}", "Python")

    def _in_r(self, hypothesis: Hypothesis, found: Snippet, answers: list[str]) -> None:
        self.r += [f"table <- tables[[{r_literal(hypothesis.table)}]]", *found.rows, *found.test]
        self.r += [f'show("{hypothesis.id}", {", ".join(f"{each} = {each}" for each in answers)})']
        self.r += ["print(as.data.frame(comparisons), digits = 6)"] if found.compares else []
        for convention in found.conventions:
            self._say(f"{hypothesis.id} may differ. {convention}", "R")

    def _python_script(self) -> str:
        recipes = [inspect.getsource(each).rstrip() for name, each in RECIPES.items() if name in names_in(self.python)]
        names = names_in([*recipes, *self.python])
        standard = [*(["import random"] if self.custom else []), *(["from typing import Any"] if recipes else [])]
        stand_in = [RECORD_STAND_IN] if any("ai_scientist_nb" in code for code in self.custom.values()) else []
        standard = sorted(
            [*standard, *(["import sys", "import types"] if stand_in else [])], key=lambda line: line[0] == "f"
        )
        about = f'"""{ABOUT.format("python scripts/analysis.py")}\n"""\n'
        opening = "\n".join([about, *standard, *imports_for(names)]).rstrip()
        return "\n\n\n".join([opening, PYTHON_SHOW, *recipes, *stand_in, "\n".join(self.python).strip()]) + "\n"

    def _r_script(self) -> str:
        reading = ["tables <- list()"]
        for name, columns in self.columns.items():
            types = r_literal([_r_type(values) for values in columns.values()])
            arguments = f"{r_literal(_data_file(name))}, {r_literal(list(columns))}, {types}"
            reading.append(f"tables[[{r_literal(name)}]] <- read_table({arguments})")
        about = "\n".join(map(comment, ABOUT.format("Rscript scripts/analysis.R").splitlines()))
        return "\n\n".join([about, R_START, "\n".join([*reading, *self.r])]) + "\n"


def _data_file(table: str) -> str:
    return f"{FOLDER}/data/{table}.csv"


def _r_type(values: pd.Series) -> str:
    return "logical" if is_bool_dtype(values) else "numeric" if is_numeric_dtype(values) else "character"


def _as_arrow(columns: Mapping[str, pd.Series]) -> pa.Table:
    return pa.table({name: pa.array(values, from_pandas=True) for name, values in columns.items()})
