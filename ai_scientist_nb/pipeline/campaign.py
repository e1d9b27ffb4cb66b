"""Run several studies in turn, each following the last, under one budget."""

import time
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import PositiveFloat, PositiveInt

from ai_scientist_nb.errors import BadInput, NeedsPerson
from ai_scientist_nb.llm.providers import model_for
from ai_scientist_nb.pipeline.status import stages_of
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.answers import standing
from ai_scientist_nb.study.files import write_atomically
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.next_steps import for_another_task
from ai_scientist_nb.study.plan import Plan
from ai_scientist_nb.study.questions import Questions
from ai_scientist_nb.study.records import Record, load, validate
from ai_scientist_nb.study.recruitment import committed
from ai_scientist_nb.study.request import Request

LIMITS = "campaign.toml"
MOST_STUDIES = 100


class _CampaignLimits(Record):
    """For all the studies together. They are stored, so that leaving out a flag on a later day lifts none."""

    max_tokens: PositiveInt | None = None
    max_cost: PositiveFloat | None = None
    max_spend: PositiveFloat | None = None


def used_by(studies: list[Study]) -> dict[str, float]:
    """Add up what the studies have spent, under the name of each limit."""
    spent = [study.journal.spending() for study in studies]
    return {
        "max_tokens": sum(each.tokens for each in spent),
        "max_cost": sum(each.cost or 0 for each in spent),
        "max_spend": sum(map(committed, studies)),
    }


def _with_answers(request: Request, earlier: Study) -> Request:
    """Give a new study the answers about how to read the same data, so that nobody is asked twice."""
    given = [each for each in standing(earlier) if each.chosen and set(each.chosen.setting) == {"reading"}]
    if not given:
        return request
    record = Questions(questions=[each.model_copy(update={"id": f"Q{n}"}) for n, each in enumerate(given, 1)])
    settings = {"reading": tomllib.loads(earlier.text(layout.SETTINGS))["reading"]}
    files = request.files | {layout.QUESTIONS: record.encoded()}
    return replace(request, settings=request.settings | settings, files=files)


@dataclass(frozen=True)
class Campaign:
    """Studies run in turn. Each gets `shared`, whose folder is the campaign's, and the next question or plan."""

    shared: Request
    count: int
    questions: tuple[str, ...] = ()
    plans: tuple[Path, ...] = ()

    @property
    def folders(self) -> list[Path]:
        return [self.shared.folder / f"study-{number}" for number in range(1, self.count + 1)]

    @property
    def studies(self) -> list[Study]:
        """All that have been begun, even under a longer campaign than this command asks for."""
        found = self.shared.folder.glob(f"study-*/{layout.SETTINGS}")
        return [Study.open(path.parent) for path in sorted(found, key=lambda path: (len(str(path)), path))]

    def requests(self) -> Iterator[Request]:
        """Yield a request for each unfinished study, which the caller runs before it asks for the next."""
        self._check()
        limits, began = self._limits(), time.monotonic()
        minutes = self.shared.resulting_settings().max_minutes
        for position, folder in enumerate(self.folders):
            if (folder / layout.SETTINGS).is_file() and all(s.state == "done" for s in stages_of(Study.open(folder))):
                continue
            used = used_by([study for study in self.studies if study.root != folder.resolve()])
            left = {name: round(limit - used[name], 6) for name, limit in limits.plain().items()}
            left |= {"max_minutes": minutes - (time.monotonic() - began) / 60} if minutes else {}
            if name := next((name for name, amount in left.items() if amount <= 0), None):
                raise NeedsPerson(
                    f"The campaign's budget is used up before {folder.name}. "
                    f"Nothing is lost: run again with a higher --{name.replace('_', '-')} to go on."
                )
            yield self._request(position, left)

    def _request(self, position: int, left: dict[str, Any]) -> Request:
        settings = self.shared.settings | left
        settings |= {"question": self.questions[position]} if position < len(self.questions) else {}
        plan = self.plans[position] if position < len(self.plans) else None
        after = (self.folders[position - 1],) if position else self.shared.after
        request = replace(self.shared, folder=self.folders[position], settings=settings, plan=plan, after=after)
        if position and self.shared.data and not request.folder.exists():
            request = _with_answers(request, Study(self.folders[position - 1].resolve()))
        terms = self.shared.resulting_settings().collection
        if position and terms and terms.url and not terms.approved:  # Only a list says what else the task can serve.
            other = for_another_task(terms).model_dump(mode="json", exclude_defaults=True)
            return replace(request, settings=request.settings | {"collection": other}, collection=None)
        return request

    def _check(self) -> None:
        """Now, and not after the first study has been paid for."""
        folder, given = self.shared.folder, max(len(self.questions), len(self.plans))
        if not max(1, given) <= self.count <= MOST_STUDIES:
            raise BadInput(f"--studies must be from {max(1, given)}, one for each question or plan, to {MOST_STUDIES}.")
        if folder.exists() and not (folder / LIMITS).is_file() and (folder.is_file() or any(folder.glob("[!.]*"))):
            raise BadInput(f"{folder} exists and is not a campaign. Choose a new or empty folder with --out.")
        for plan in self.plans:
            load(Plan, plan)
        model = model_for("ideas", self.shared.resulting_settings())
        if self.count > (len(self.plans) if model == "none" else given) and model in ("none", "builtin"):
            raise BadInput(
                f"With --model {model}, no study can choose its own question. Give each one a "
                f"{'--plan' if model == 'none' else 'question or a --plan'}, or name a larger --model."
            )

    def _limits(self) -> _CampaignLimits:
        path = self.shared.folder / LIMITS
        stored = load(_CampaignLimits, path).plain() if path.is_file() else {}
        given = {name: value for name, value in self.shared.changes().items() if name in _CampaignLimits.model_fields}
        limits = validate(_CampaignLimits, stored | given, "Settings")
        write_atomically(path, tomlkit.dumps(limits.plain()).encode())
        return limits
