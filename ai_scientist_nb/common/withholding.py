"""Keep withheld values out of what people will read, and ask whether a column's may be shown."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any

import pandas as pd

from ai_scientist_nb.data import masking, study_values
from ai_scientist_nb.data.codebook import Codebook
from ai_scientist_nb.data.masking import in_each_text
from ai_scientist_nb.data.sharing import FEWEST_UNITS
from ai_scientist_nb.data.tables import level_name
from ai_scientist_nb.data.withheld import Kind, WithheldValue
from ai_scientist_nb.documents.markdown import escape
from ai_scientist_nb.documents.references import SYNTAX
from ai_scientist_nb.stats.catalogue import varied
from ai_scientist_nb.stats.formula import parse_formula
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.answers import ask
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.questions import Option, Question
from ai_scientist_nb.study.records import R
from ai_scientist_nb.study.results import Result
from ai_scientist_nb.study.stage import Stage

# The fields of plans and results that are made of levels, those whose keys are levels, and those that hold sentences.
OF_LEVELS = ("direction", "event", "name", "levels", "estimate_of", "rows", "columns", "value_labels", "codes")
KEYED_BY_LEVEL = ("contrast", "shares", "codes")
IN_WORDS = ("statement", "reason", "readings", "cautions", "failure", "change", "fallback_reason", "label", "made")
IN_USERS_WORDS = ("question", "statement", "aims", "reason", "protocol", "change", "label")
RULES = ("where", "definition", "summary", "code")
LITERAL = re.compile(r""""((?:[^"\\\n]|\\.)+)"|'((?:[^'\\\n]|\\.)+)'""")


class PrintFilter:
    """Tracks the withheld values that one stage would print for readers, whatever ran before it."""

    def __init__(self, stage: Stage) -> None:
        self.stage, self.study = stage, stage.study
        masking.forget()
        study_values.guard(self.study)

    def ask(self) -> None:
        """Stop with a question for each column whose values were to be printed, unless they say who someone is."""
        printed, numbered = masking.current().printed, self.study.settings.paper.numbered
        columns = dict.fromkeys(each.column for each in printed if not each.is_personal and each.column not in numbered)
        known = masking.current().by_column
        has_data = study_values.has_raw_data(self.study)
        ask(self.stage, [_question(name, list(known[name])) for name in columns if has_data and known.get(name)])

    def remember(self) -> None:
        """Store what was replaced."""
        before = self.study.load_or_new(study_values.WithheldInPrint, layout.WITHHELD).entries
        entries = list({(each.column, each.value): each for each in (*before, *masking.current().printed)}.values())
        if entries != before and not self.stage.replaying:
            self.study.write(layout.WITHHELD, study_values.WithheldInPrint(entries=entries).encoded())


def _question(column: str, values: list[str]) -> Question:
    some = ", ".join(f'"{value[:40]}"' for value in values[:3])
    return Question(
        key=f"{layout.WITHHELD}:{column}",
        evidence=f"The paper would name values of {column}. Some, such as {some}, may each be held by fewer than "
        f"{FEWEST_UNITS} people or other units, so they have been withheld.",
        text="May they be shown to models and readers?",
        options=[
            Option(text="Yes, they identify no one.", setting={"reading": {"share": [column]}}),
            Option(text="No. Number those values instead.", setting={"paper": {"numbered": [column]}}),
            Option(text="No, and number its common values too.", setting={"reading": {"private": [column]}}),
        ],
    )


def in_markdown(
    text: str, kind: Kind = "prose", code_for: Callable[[WithheldValue], str] = attrgetter("placeholder")
) -> str:
    """Return Markdown for readers, with withheld values replaced. References, citations and addresses stay."""

    def dress(entry: WithheldValue) -> str:
        return code_for(entry) if text.startswith("```") else escape(code_for(entry))

    parts = re.split(f"({SYNTAX.pattern})", text)
    return "".join(part if n % 2 else masking.for_print(part, kind, dress) for n, part in enumerate(parts))


def with_alternatives(hypotheses: Iterable[Hypothesis]) -> list[Hypothesis]:
    """Return every analysis that is run for these hypotheses."""
    return [each for h in hypotheses for each in (h, *(varied(h, change) for change in h.alternatives))]


def factors_of(hypotheses: Iterable[Hypothesis]) -> list[str]:
    """Return the columns whose levels a result can name."""
    formulas = [parse_formula(each.formula) for each in with_alternatives(hypotheses) if each.formula]
    return list(
        dict.fromkeys(name for each in formulas for name in (each.outcome, each.status, *each.predictors) if name)
    )


@dataclass(frozen=True)
class Levels:
    """The withheld values that a plan analyses or names, each with its placeholder.

    They are replaced in the records that code puts into words, since a level such as "a" cannot be found in a sentence.
    """

    placeholders: Mapping[str, str]

    @classmethod
    def of(cls, lock: Lock, others: Iterable[Hypothesis] = ()) -> "Levels":
        """Find the withheld levels of a plan and of `others`, and note that they were to be printed."""
        withheld, others = masking.current(), list(others)
        factors = factors_of([*lock.plan.hypothesis, *others])
        entries = [entry for name in factors for entry in withheld.by_column.get(name, {}).values()]
        named = {code for variable in lock.plan.variable for code in variable.codes}

        def note_literals(rule: str) -> str:
            named.update(map(_unquoted, LITERAL.finditer(rule)))
            return rule

        in_each_text([lock.plain(), *(each.plain() for each in others)], note_literals, RULES)
        entries += [values[name] for values in withheld.by_column.values() for name in sorted(named) if name in values]
        withheld.printed += (entries := [entry for entry in entries if not entry.is_number and entry.placeholder])
        return cls({entry.value: entry.placeholder for entry in reversed(entries)})

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        longest_first = sorted(self.placeholders, key=len, reverse=True)
        return re.compile(rf"(?<![\w\[])(?:{'|'.join(map(re.escape, longest_first)) or '(?!)'})(?![\w\]])")

    def _among_levels(self, text: str) -> str:
        """In a text such as "drug > placebo"."""
        return self.placeholders.get(text) or self._pattern.sub(lambda found: self.placeholders[found[0]], text)

    def in_words(self, text: str) -> str:
        """Replace the levels in a sentence, where a short one counts only in quotation marks."""

        def replaced(found: re.Match[str]) -> str:
            is_quoted = text[found.start() - 1 : found.start()] in ("'", '"', "“")
            return self.placeholders[found[0]] if is_quoted or len(found[0]) > 3 else found[0]

        return self._pattern.sub(replaced, text)

    def in_rule(self, text: str) -> str:
        """Replace the levels in an expression or in code."""

        def replaced(found: re.Match[str]) -> str:
            placeholder = self.placeholders.get(_unquoted(found))
            return f"{found[0][0]}{placeholder}{found[0][0]}" if placeholder else found[0]

        return LITERAL.sub(replaced, text)

    def in_record(self, record: R) -> R:
        """Replace the levels in a lock, a plan, a hypothesis or the account of the sample."""
        plain = in_each_text(record.plain(), self._among_levels, ("direction", "event", "control", "levels", "codes"))
        plain = in_each_text(in_each_text(plain, self.in_words, IN_WORDS), self.in_rule, RULES)
        plain = self._in_keys(in_each_text(plain, masking.for_print, IN_USERS_WORDS))
        return record if plain == record.plain() else type(record).model_validate(plain)

    def in_result(self, result: Result) -> Result:
        """Replace the levels in a result, and any withheld value in its table."""
        plain = in_each_text(result.plain(), self._among_levels, OF_LEVELS, skip=lambda key: key == "effect")
        plain = in_each_text(plain, self.in_words, IN_WORDS)
        plain = self._in_keys(in_each_text(plain, masking.for_print, IN_USERS_WORDS))
        if result.table:  # Custom code can put any value of the data there.
            names = result.table.columns
            plain["table"]["rows"] = [list(map(_cell_for_print, names, row)) for row in plain["table"]["rows"]]
        return result if plain == result.plain() else Result.model_validate(plain)

    def in_codebook(self, codebook: Codebook) -> Codebook:
        """Replace the levels and value labels in a codebook."""
        if not self.placeholders:
            return codebook
        return Codebook.model_validate(in_each_text(codebook.plain(), self._among_levels, ("levels", "value_labels")))

    def in_table(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Replace the levels in a table's columns of text."""
        texts = frame.select_dtypes("str") if self.placeholders else ()
        recoded = {name: frame[name].map(self.placeholders).fillna(frame[name]).astype("str") for name in texts}
        return frame.assign(**recoded)

    def _in_keys(self, value: Any, is_keyed: bool = False) -> Any:
        if isinstance(value, dict):
            keys = [self.placeholders.get(key, key) if is_keyed else key for key in value]
            return {new: self._in_keys(value[old], old in KEYED_BY_LEVEL) for new, old in zip(keys, value, strict=True)}
        return [self._in_keys(each) for each in value] if isinstance(value, list) else value


def _cell_for_print(column: str, cell: float | str | None) -> float | str | None:
    if isinstance(cell, float):
        entry = masking.current().by_column.get(column, {}).get(level_name(cell))
        return entry.placeholder if entry and entry.is_personal else cell
    return cell and masking.for_print(cell, "data")


def _unquoted(literal: re.Match[str]) -> str:
    return re.sub(r"\\(.)", r"\1", literal[1] or literal[2])
