"""A draft's sentences and a study's records, in the form in which the reader takes them."""

import re
from collections.abc import Iterator
from itertools import takewhile
from string import ascii_uppercase

from ai_scientist_nb.documents.references import REFERENCE
from ai_scientist_nb.writeup.cell_meanings import CellMeaning
from ai_scientist_nb.writeup.draft import Draft, DraftPassage
from ai_scientist_nb.writeup.drafting.context import WritingContext, compact
from ai_scientist_nb.writeup.provenance import ROLES
from ai_scientist_nb.writeup.reading.grounds import HEADING, LABEL, Grounds, PaperSentence, TableOutline
from ai_scientist_nb.writeup.recorded.items import Item
from ai_scientist_nb.writeup.recorded.printing import keys_for
from ai_scientist_nb.writeup.tables import MOST_ROWS_TOLD, PrintedTable

EQUATION = re.compile(r"\{#(eq:[\w.-]+)\}")
WORDS = re.compile(r"[^\W\d]{3}")
INTERVALS = "Intervals are 95% confidence intervals."


def grounds_of(context: WritingContext, draft: Draft) -> Grounds:
    """Gather all that a sentence of this study's paper is held to."""
    report = context.report
    values = context.references()
    equations = [f"@{name}" for each in draft.passages for name in EQUATION.findall(each.text)]
    stated = [f"{name}: {topic.statement}" for name, topic in context.topics.items()]
    accounts = [context.account(name, with_results=False) for name in context.topics]
    code = [topic.code for topic in context.topics.values() if topic.code]
    return Grounds(
        results=report.claimable,
        values=values,
        meanings=_meanings(context),
        alpha=report.alpha,
        labels={item.name: item.title for item in report.recorded if item.kind == "value"},
        tables=[_outline(table, context) for table in report.printed_tables.values()],
        settings=list(_settings(context)),
        blocks={*report.values, *ROLES} - values.keys(),
        mentions=[*context.mentions, *equations],
        notes=list(filter(None, [context.notes, context.question, *stated, *code])),
        code=code,
        methods=[*context.facts(with_results=False), *accounts, INTERVALS, *_later(report.recorded, bool(report.aims))],
        sources=draft.sources,
        searched=bool(context.survey.searched),
        has_supporting=any(item.role == "supporting" for item in report.recorded),
    )


def _meanings(context: WritingContext) -> dict[str, CellMeaning]:
    report = context.report
    values = (item for item in report.recorded if item.kind == "value")
    meanings = {item.name: CellMeaning.of(str(item.value), item.holds) for item in values if item.holds}
    return meanings | {name: each for table in report.printed_tables.values() for name, each in table.meanings.items()}


def _outline(table: PrintedTable, context: WritingContext) -> TableOutline:
    """Columns go by letter and rows by number, as for the writer. Their headings say what else was analysed."""
    told, cells = table.cells, {}
    columns: dict[str, str] = {}
    rows: dict[int, str] = {}
    for number, names in enumerate(table.names, 1):
        for letter, name in zip(ascii_uppercase, names, strict=False):
            if name in told:
                cells[f"{letter}{number}"] = name
                rows[number], _, columns[letter] = name.removeprefix(f"{table.name}.").rpartition(".")
        row = table.rows[number - 1]
        if rows.get(number) == f"row{number}":  # Its first cell alone does not tell it from another.
            rows[number] = " ".join(takewhile(WORDS.match, filter(None, row))) or rows[number]
        elif rows.get(number) == keys_for(row[:1], "row")[0]:  # The same words, with their points and signs.
            rows[number] = compact(row[0])
    across, down = ("|".join(f"{key}:{words}" for key, words in each.items()) for each in (columns, rows))
    # The references' own words are used, since those are masked, and hold no cell's value.
    headings = f"Columns {across}. Rows {down}".replace("_", " ") if cells else "Its cells are not listed"
    is_listing = table.name in context.report.appended or table.name.endswith("-terms")
    line = f"@tbl:{table.name} {compact(table.title).rstrip('.')}. {headings}."
    return TableOutline(table.name, line, cells, not is_listing)


def _settings(context: WritingContext) -> Iterator[tuple[str, str]]:
    for item in context.report.recorded:
        yield item.title, ""
        if item.kind == "table":
            yield from ((name, item.title) for name in item.columns)
            for row in item.rows[:MOST_ROWS_TOLD]:
                keys = zip(item.columns, row[: item.keys], strict=False)
                yield from ((f"{column} {key} {column}", item.title) for column, key in keys)
                # Where nothing marks a first column as headings, it may be results that were made into text.
                if not item.keys and row and WORDS.match(str(row[0])):
                    yield str(row[0]), item.title


def _later(items: list[Item], has_aims: bool) -> Iterator[str]:
    for role in dict.fromkeys(item.role for item in items if item.role):
        is_aimed = has_aims and role == "supporting"
        planned = "were not planned beyond the aims that some of them pursue" if is_aimed else "were not planned"
        yield f"The {role} analyses were made after the results were known, {planned}, and have no verdict."
        yield from dict.fromkeys(item.why for item in items if item.role == role and item.why)


def labels_of(context: WritingContext) -> dict[str, PaperSentence]:
    """Return the labels and captions that the analyst's cells recorded, by their items' names."""
    items = [item for item in context.report.recorded if item.role and item.label.strip()]
    return {item.name: PaperSentence(" ".join(item.label.split()), LABEL) for item in items}


def sentences_in(draft: Draft, grounds: Grounds) -> Iterator[tuple[DraftPassage, PaperSentence]]:
    """Yield each heading and sentence that a model wrote, in order, with its passage."""
    paragraph = 0
    for passage in draft.passages:
        if passage.heading:
            yield passage, PaperSentence(passage.heading, HEADING)
        # Where it has references, they must not tell the reader what it is about.
        is_told = len(passage.about) == 1 and passage.section != "title" and not REFERENCE.search(passage.text)
        place = f"{passage.section}, on {passage.about[0]}" if is_told else passage.section
        place = f"caption of @{passage.id}" if passage.section == "caption" else place
        yield from ((passage, each) for each in grounds.sentences(passage.text, place, paragraph))
        paragraph += passage.text.count("\n\n") + 1
