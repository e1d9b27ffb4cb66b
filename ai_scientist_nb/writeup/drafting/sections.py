"""Writing from the top down: an outline of claims with their evidence, then the sections, then the abstract."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ai_scientist_nb.agents.proposals import Refused, one_of, propose, reply_with
from ai_scientist_nb.agents.prose import ProseRules
from ai_scientist_nb.agents.team import Team
from ai_scientist_nb.study.effort import Effort
from ai_scientist_nb.writeup.draft import CitablePassage, Claim, Draft, DraftPassage, Outline, OutlinePart, Section
from ai_scientist_nb.writeup.drafting.context import WritingContext
from ai_scientist_nb.writeup.drafting.repair import as_typed

OUTLINED: tuple[Section, ...] = ("introduction", "methods", "discussion", "limitations", "conclusion")
WRITTEN_TOGETHER: dict[str, tuple[Section, ...]] = {
    "introduction": ("introduction",),
    "methods": ("methods", "code"),
    "results": ("lead", "reading"),
    "discussion": ("discussion", "limitations", "conclusion"),
}
MOST_PARTS = 24
LONGEST_HEADING = 100
LONGEST_PASSAGE = 12_000
MOST_KEYWORDS = 6
Slot = tuple[DraftPassage, list[Claim]]


@dataclass
class SectionWriter:
    """Has a team write a paper's outline, sections and abstract."""

    context: WritingContext
    team: Team

    @property
    def counts(self) -> Effort:
        return self.team.model.settings.counts

    def outline(self, sources: list[CitablePassage]) -> Outline:
        """Return the outline. Code makes it at quick effort, or if the model gives none that is usable."""
        if self.counts.written_at_once:
            return self._plain_outline(sources)
        known = [*self.context.topics, *(source.id for source in sources), "notes"]
        claim = reply_with(claim=str, evidence=list[one_of(known)])  # type: ignore[misc]
        part = reply_with(section=one_of(OUTLINED), heading=str, claims=list[claim])  # type: ignore[valid-type]
        kind = reply_with(message=str, terms=list[reply_with(term=str, meaning=str)], parts=list[part])  # type: ignore[misc, valid-type]

        def problems(reply: Any) -> list[str]:
            claims = [claim for part in reply.parts if part.section == "discussion" for claim in part.claims]
            discussed = {name for claim in claims for name in claim.evidence}
            found = [f"No discussion part rests on {name}." for name in self.context.answered if name not in discussed]
            if len(reply.parts) > MOST_PARTS:
                found.append(f"Give at most {MOST_PARTS} parts.")
            if all(p.section != "introduction" for p in reply.parts):
                found.append("There is no introduction.")
            return found + [f'The heading "{p.heading}": {why}' for p in reply.parts for why in self._unfit(p.heading)]

        try:
            return Outline.model_validate(self._ask("outline", kind, problems, sources=sources).model_dump())
        except Refused:
            each = [_part("discussion", [name]) for name in self.context.answered]
            return Outline(parts=[OutlinePart(section="introduction"), *each])

    def sections(self, outline: Outline, sources: list[CitablePassage]) -> list[DraftPassage]:
        """Write the outline's passages, and those that go around each result."""
        slots = self._slots(outline)
        if self.counts.written_at_once:
            slots = [*((each, []) for each in self._front()), *(each for each in slots if each[0].section != "lead")]
            with suppress(Refused):
                self._write("paper", slots, outline, sources)
            slots[0][0].text = " ".join(slots[0][0].text.split())
            return [passage for passage, _ in slots]
        groups = {name: [slot for slot in slots if slot[0].section in some] for name, some in WRITTEN_TOGETHER.items()}
        self.team.together(lambda name: self._write(name, groups[name], outline, sources), filter(groups.get, groups))
        return [passage for passage, _ in slots]

    def finish(self, draft: Draft) -> None:
        """Write the title and abstract from the whole text, in the pass that makes its terms agree."""
        if self.counts.written_at_once:
            return
        edit = reply_with(passage=one_of([each.id for each in draft.passages]), old=str, new=str)
        kind = reply_with(title=str, abstract=str, keywords=list[str], edits=list[edit])  # type: ignore[valid-type]
        everything = list(self.context.topics)
        title, abstract = self._front()
        try:
            if any(each.text for each in draft.passages):
                reply = self._ask("abstract", kind, draft=draft, references=self.context.references(everything))
                for each in reply.edits:
                    apply_edit(draft, each.passage, each.old, each.new)
                title.text, abstract.text = " ".join(as_typed(reply.title).split()), as_typed(reply.abstract)
                draft.keywords = [word for word in reply.keywords if word and not self._unfit(word)][:MOST_KEYWORDS]
        except Refused:
            pass  # Code writes the abstract, and the question is the title.
        draft.passages = [title, abstract, *draft.passages]

    def _front(self) -> list[DraftPassage]:
        return [DraftPassage(id=name, section=name, about=list(self.context.topics)) for name in ("title", "abstract")]

    def _plain_outline(self, sources: list[CitablePassage]) -> Outline:
        cited, found = [source.id for source in sources], self.context.answered
        parts = [_part("introduction", cited), _part("discussion", found), _part("limitations", found)]
        if self.context.notes:
            parts.append(OutlinePart(section="methods", heading="Procedure"))
        return Outline(parts=parts)

    def _slots(self, outline: Outline) -> list[Slot]:
        slots: list[Slot] = []
        for part in outline.parts:
            evidence = {name for claim in part.claims for name in claim.evidence}
            # What comes before the results may not give them away.
            about = [] if part.section in OUTLINED[:2] else [name for name in self.context.topics if name in evidence]
            number = 1 + sum(passage.section == part.section for passage, _ in slots)
            name = f"{part.section}-{number}"
            slots.append((DraftPassage(id=name, section=part.section, heading=part.heading, about=about), part.claims))
        for name in self.context.answered:
            has_code = bool(self.context.topics[name].code)
            kinds: tuple[Section, ...] = ("code", "lead", "reading") if has_code else ("lead", "reading")
            slots += [(DraftPassage(id=f"{kind}-{name}", section=kind, about=[name]), []) for kind in kinds]
        return slots

    def _write(self, name: str, slots: list[Slot], outline: Outline, sources: list[CitablePassage]) -> None:
        passages = {passage.id: passage for passage, _ in slots}
        fields = {"id": one_of(list(passages))} | ({"heading": str} if name == "results" else {}) | {"text": str}
        used = {each for _, claims in slots for claim in claims for each in claim.evidence}

        def problems(reply: Any) -> list[str]:
            written = {each.id for each in reply.passages if 0 < len(each.text.strip()) <= LONGEST_PASSAGE}
            return [f"{each} is missing, empty or far too long." for each in passages if each not in written]

        coded = [each for each in passages.values() if each.section == "code"]
        reply = self._ask(
            name,
            reply_with(passages=list[reply_with(**fields)]),  # type: ignore[misc]
            problems,
            outline=outline,
            slots=slots,
            sources=[source for source in sources if source.id in used],
            references=self.context.references(dict.fromkeys(n for each in passages.values() for n in each.about)),
            code={each.id: self.context.topics[each.about[0]].code for each in coded},
        )
        for each in reply.passages:
            passages[each.id].text = as_typed(each.text)
            if passages[each.id].section == "lead" and not self._unfit(each.heading, passages[each.id].about):
                passages[each.id].heading = each.heading

    def _unfit(self, heading: str, about: list[str] | None = None) -> list[str]:
        too_long = ["It is too long."] if len(heading) > LONGEST_HEADING else []
        typed = ProseRules(self.context.given).problems(heading)
        return [*too_long, *typed, *self.context.overclaims(heading, about or [])]

    def _ask(self, name: str, kind: type[Any], check: Callable[[Any], list[str]] = lambda _: [], **values: Any) -> Any:
        length = {
            "introduction": self.counts.introduction_words,
            "methods": self.counts.methods_words,
            "each_result": self.counts.result_words,
            "discussion": self.counts.discussion_words,
        }
        prompt = self.team.prompt(f"write-{name}", dossier=self.context, length=length, **values)
        return propose(self.team.model, prompt, kind, check, tokens=8000)


def _part(section: Section, evidence: list[str]) -> OutlinePart:
    return OutlinePart(section=section, claims=[Claim(claim="", evidence=evidence)])


def apply_edit(draft: Draft, passage_id: str, old: str, new: str) -> bool:
    """Make an edit, and return whether it applied. It reaches only the model's own passages, and so no result."""
    old, new = as_typed(old), as_typed(new)
    for passage in draft.passages:
        if passage.id == passage_id and old != new and (not old or passage.text.count(old) == 1):
            passage.text = passage.text.replace(old, new) if old else f"{passage.text}\n\n{new}".strip()
            return True
    return False
