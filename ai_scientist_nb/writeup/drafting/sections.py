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


@dataclass
class SectionWriter:
    dossier: WritingContext
    team: Team

    @property
    def counts(self) -> Effort:
        return self.team.model.settings.counts

    def outline(self, sources: list[CitablePassage]) -> Outline:
        if self.counts.written_at_once:
            return self._plain_outline(sources)
        known = [*self.dossier.topics, *(source.id for source in sources), "notes"]
        claim = reply_with(claim=str, evidence=list[one_of(known)])  # type: ignore[misc]
        part = reply_with(section=one_of(OUTLINED), heading=str, claims=list[claim])  # type: ignore[valid-type]
        kind = reply_with(message=str, terms=list[reply_with(term=str, meaning=str)], parts=list[part])  # type: ignore[misc, valid-type]

        def problems(reply: Any) -> list[str]:
            discussed = {
                name for p in reply.parts if p.section == "discussion" for c in p.claims for name in c.evidence
            }
            found = [f"No discussion part rests on {name}." for name in self.dossier.answered if name not in discussed]
            found += [f"Give at most {MOST_PARTS} parts."] * (len(reply.parts) > MOST_PARTS)
            found += ["There is no introduction."] * all(p.section != "introduction" for p in reply.parts)
            return found + [f'The heading "{p.heading}": {why}' for p in reply.parts for why in self._unfit(p.heading)]

        try:
            return Outline.model_validate(self._ask("outline", kind, problems, sources=sources).model_dump())
        except Refused:
            each = [
                OutlinePart(section="discussion", claims=[Claim(claim="", evidence=[name])])
                for name in self.dossier.answered
            ]
            return Outline(parts=[OutlinePart(section="introduction"), *each])

    def sections(self, outline: Outline, sources: list[CitablePassage]) -> list[DraftPassage]:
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
        """The title and abstract are written last, from the whole text, in the pass that makes its terms agree."""
        if self.counts.written_at_once:
            return
        edit = reply_with(passage=one_of([each.id for each in draft.passages]), old=str, new=str)
        kind = reply_with(title=str, abstract=str, keywords=list[str], edits=list[edit])  # type: ignore[valid-type]
        everything = list(self.dossier.topics)
        title, abstract = self._front()
        try:
            if any(each.text for each in draft.passages):
                reply = self._ask("abstract", kind, draft=draft, references=self.dossier.references(everything))
                for each in reply.edits:
                    apply_edit(draft, each.passage, each.old, each.new)
                title.text, abstract.text = " ".join(as_typed(reply.title).split()), as_typed(reply.abstract)
                draft.keywords = [word for word in reply.keywords if word and not self._unfit(word)][:MOST_KEYWORDS]
        except Refused:
            pass  # Code writes the abstract, and the question is the title.
        draft.passages = [title, abstract, *draft.passages]

    def _front(self) -> list[DraftPassage]:
        return [DraftPassage(id=name, section=name, about=list(self.dossier.topics)) for name in ("title", "abstract")]

    def _plain_outline(self, sources: list[CitablePassage]) -> Outline:
        cited, found = [source.id for source in sources], self.dossier.answered
        resting: dict[Section, list[str]] = {"introduction": cited, "discussion": found, "limitations": found}
        parts = [OutlinePart(section=name, claims=[Claim(claim="", evidence=ids)]) for name, ids in resting.items()]
        return Outline(parts=parts + [OutlinePart(section="methods", heading="Procedure")] * bool(self.dossier.notes))

    def _slots(self, outline: Outline) -> list[tuple[DraftPassage, list[Claim]]]:
        slots: list[tuple[DraftPassage, list[Claim]]] = []
        for part in outline.parts:
            evidence = {name for claim in part.claims for name in claim.evidence}
            # What comes before the results may not give them away.
            about = [name for name in self.dossier.topics if name in evidence] * (part.section not in OUTLINED[:2])
            number = 1 + sum(passage.section == part.section for passage, _ in slots)
            passage = DraftPassage(
                id=f"{part.section}-{number}", section=part.section, heading=part.heading, about=about
            )
            slots.append((passage, part.claims))
        for name in self.dossier.answered:
            has_code = bool(self.dossier.topics[name].code)
            kinds: tuple[Section, ...] = ("code", "lead", "reading") if has_code else ("lead", "reading")
            slots += [(DraftPassage(id=f"{kind}-{name}", section=kind, about=[name]), []) for kind in kinds]
        return slots

    def _write(
        self, name: str, slots: list[tuple[DraftPassage, list[Claim]]], outline: Outline, sources: list[CitablePassage]
    ) -> None:
        passages = {passage.id: passage for passage, _ in slots}
        fields = {"id": one_of(list(passages))} | ({"heading": str} if name == "results" else {}) | {"text": str}
        used = {each for _, claims in slots for claim in claims for each in claim.evidence}

        def problems(reply: Any) -> list[str]:
            written = {each.id for each in reply.passages if 0 < len(each.text.strip()) <= LONGEST_PASSAGE}
            return [f"{each} is missing, empty or far too long." for each in passages if each not in written]

        reply = self._ask(
            name,
            reply_with(passages=list[reply_with(**fields)]),  # type: ignore[misc]
            problems,
            outline=outline,
            slots=slots,
            sources=[source for source in sources if source.id in used],
            references=self.dossier.references(dict.fromkeys(n for each in passages.values() for n in each.about)),
            code={
                each.id: self.dossier.topics[each.about[0]].code for each in passages.values() if each.section == "code"
            },
        )
        for each in reply.passages:
            passages[each.id].text = as_typed(each.text)
            if passages[each.id].section == "lead" and not self._unfit(each.heading, passages[each.id].about):
                passages[each.id].heading = each.heading

    def _unfit(self, heading: str, about: list[str] | None = None) -> list[str]:
        too_long = ["It is too long."] * (len(heading) > LONGEST_HEADING)
        typed = ProseRules(self.dossier.given).problems(heading)
        return [*too_long, *typed, *self.dossier.overclaims(heading, about or [])]

    def _ask(self, name: str, kind: type[Any], check: Callable[[Any], list[str]] = lambda _: [], **values: Any) -> Any:
        length = {
            "introduction": self.counts.introduction_words,
            "methods": self.counts.methods_words,
            "each_result": self.counts.result_words,
            "discussion": self.counts.discussion_words,
        }
        prompt = self.team.prompt(f"write-{name}", dossier=self.dossier, length=length, **values)
        return propose(self.team.model, prompt, kind, check, tokens=8000)


def apply_edit(draft: Draft, passage_id: str, old: str, new: str) -> bool:
    """Only the model's own passages can be edited, which is why no edit can reach a result."""
    old, new = as_typed(old), as_typed(new)
    for passage in draft.passages:
        if passage.id == passage_id and old != new and (not old or passage.text.count(old) == 1):
            passage.text = passage.text.replace(old, new) if old else f"{passage.text}\n\n{new}".strip()
            return True
    return False
