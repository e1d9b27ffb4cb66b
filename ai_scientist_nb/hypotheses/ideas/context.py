"""What every prompt of the ideas stage is told, and what code demands of the replies."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ai_scientist_nb.agents.proposals import Reply
from ai_scientist_nb.agents.prose import ProseRules
from ai_scientist_nb.agents.team import Team
from ai_scientist_nb.common.ideas import MOST_IDEAS, Idea
from ai_scientist_nb.common.literature.reading import lines_of
from ai_scientist_nb.common.start import StartingPoint
from ai_scientist_nb.errors import BadInput, suggestion
from ai_scientist_nb.literature.survey import Survey

MOST_FINDINGS = 20
CITED = re.compile(r"(?<!\w)@([A-Za-z][\w-]*\w)")
# Naming an author or a year, as in "Smith et al." or "Smith (2019)".
NAMED_SOURCE = re.compile(r"\bet al\b|[A-Z][\w'-]+,? \(?(?:19|20)\d\d[a-z]?[);]|https?:|\bdoi:")


class Proposed(Reply):
    """A hypothesis as the model gives it."""

    statement: str
    table: str
    columns: list[str]


class Framed(Reply):
    """The reasoning behind a study, as the model gives it."""

    challenge: str
    existing_methods: str
    motivation: str
    method: str
    expected_outcome: str


@dataclass(frozen=True)
class IdeasContext:
    """The stage's team, starting point and literature. `advice` is the team's own guidelines."""

    team: Team
    start: StartingPoint
    survey: Survey
    advice: str = ""

    def prompt(self, name: str, **values: Any) -> str:
        """Fill in a prompt. What is the same for every call comes first, so that providers can cache it."""
        known = lines_of(self.survey.findings[:MOST_FINDINGS])
        context = self.team.prompt("_start", start=self.start)
        if known:
            context += "\n\n" + self.team.prompt("_known", findings=known, survey=self.survey)
        values |= {"most": MOST_IDEAS, "has_findings": bool(known)}
        return f"{context}\n\n{self.advice}{self.team.prompt(name, start=self.start, **values)}".strip()

    def wording_problems(self, text: str) -> list[str]:
        """Check words that go into the plan, and so into the manuscript."""
        problems = ProseRules([*self.start.briefing.given, self.start.field]).problems(text)
        return [f'In "{text[:60]}": {problem}' for problem in problems]

    def hypothesis_problems(self, hypotheses: Sequence[Proposed]) -> list[str]:
        """Check the wording of each hypothesis, and that its table and columns exist."""
        tables, found = [table.name for table in self.start.briefing.codebook.tables], []
        for each in hypotheses:
            found += self.wording_problems(each.statement) if each.statement.strip() else ["A statement is empty."]
            unknown = [name for name in self.idea(each).columns if tables and name not in self._columns]
            found += [f'There is no column "{name}"; {suggestion(name, self._columns)}' for name in unknown]
            if tables and each.table not in tables:
                found.append(f'There is no table "{each.table}"; {suggestion(each.table, tables)}')
            if not each.columns:
                found.append(f'"{each.statement[:60]}" needs its columns.')
            try:
                if self.start.briefing.collection and not tables:
                    self.start.briefing.collection.check_approved(each.columns)
            except BadInput as error:
                found.append(f'In "{each.statement[:60]}": {error}')
        return found

    def idea(self, proposed: Proposed) -> Idea:
        """Return the idea with each run of columns spelt out, since the briefing writes them as item1..item9."""
        known, columns = self._columns, []
        for name in proposed.columns:
            first, _, last = map(str.strip, name.partition(".."))
            is_run = name not in known and first in known and last in known
            stem = re.sub(r"\d+", "", first)
            between = known[known.index(first) : known.index(last) + 1] if is_run else []
            columns += [each for each in between if re.sub(r"\d+", "", each) == stem] or [name]
        return Idea(statement=proposed.statement, table=proposed.table if known else "", columns=columns)

    @property
    def _columns(self) -> list[str]:
        return [column.name for table in self.start.briefing.codebook.tables for column in table.columns]

    def frame_problems(self, frame: Framed) -> list[str]:
        """Check that no part of the reasoning is empty, and that it cites only the findings listed."""
        keys = {finding.quotation.key for finding in self.survey.findings[:MOST_FINDINGS]}
        parts = frame.model_dump()
        text = " ".join(parts.values())
        named = [found[0] for found in NAMED_SOURCE.finditer(text) if found[0] not in self.start.briefing.notes]
        return [
            *(f'"{name}" is empty.' for name, part in parts.items() if not part.strip()),
            *(f"@{key} is not among the findings listed." for key in CITED.findall(text) if key not in keys),
            *(f'Remove "{each}": a source may be given only as [@key], from the findings listed.' for each in named),
        ]
