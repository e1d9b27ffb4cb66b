"""The Methods of an implementation: its concepts, how each was verified, and the experiments."""

import re

from ai_scientist_nb.documents.formulas import displayed
from ai_scientist_nb.documents.markdown import Markup, capitalised, escape, listed, table
from ai_scientist_nb.implement.project import ablation_file
from ai_scientist_nb.implement.record import Concept, MetricDefinition, project_file
from ai_scientist_nb.implement.report.labels import ImplementationLabels, shown
from ai_scientist_nb.writeup import screened
from ai_scientist_nb.writeup.names import author
from ai_scientist_nb.writeup.numbers import counted, spelt

MOST_ARRAYS_NAMED = 8
OWN_SOURCES = ("instruction", "idea")


def aim(work: ImplementationLabels) -> str:
    """State what the study set out to do."""
    record = work.record
    source = f"an idea that {author(record.model)} proposed" if record.open_ended else "a method from its description"
    return (
        f"We set out to implement {source}, to verify each of its parts against the formula that defines it, and to "
        "measure what each part contributes."
    )


def concepts(work: ImplementationLabels) -> str:
    """Describe each concept, with its formula and its ablation."""
    if not (found := work.record.concepts):
        return "The idea was not divided into concepts."
    opening = (
        f"The method was divided into {spelt(len(found), 'concept')}. Each is one function, and is tied to words that "
        "were found verbatim in its source."
    )
    if work.description:
        opening += " The Supplement gives the description that we worked from."
    return f"{opening}\n\n{definitions(work)}"


def definitions(work: ImplementationLabels) -> str:
    """Give each concept's formula and its ablation."""
    return "\n\n".join(_concept(work, concept) for concept in work.record.concepts)


def _concept(work: ImplementationLabels, concept: Concept) -> str:
    page = f" [p. {concept.page}]" if concept.page else ""
    formula = displayed(concept.formula)
    removal = work.vetted(concept.removal) or escape(f"use the project’s {ablation_file(concept.id)}")
    after = [f"*To ablate it:* {capitalised(removal)}."] if concept in work.implemented else []
    if excerpt := concept.reference:
        after.append(f"The reference code for it was {escape(excerpt.name)}, in {escape(excerpt.repository)}.")
    if concept in work.record.absent:
        after.append("**This concept is missing from the implementation.**")
    following = f", following @{concept.source}{page}," if concept.source not in OWN_SOURCES else ""
    parts = [
        f"**{capitalised(work.of(concept))}**{following} {'is defined by' if formula else 'was given no formula.'}",
        f"{formula} {{#eq:{concept.id}}}" if formula else "",
        " ".join(after),
    ]
    return "\n\n".join(filter(None, parts))


def verification(work: ImplementationLabels) -> str:
    """Describe how the project was written and checked."""
    record = work.record
    amended = [work.of(each) for each in record.concepts if (audit := record.audits.get(each.id)) and audit.amended]
    sentences = [
        f"{capitalised(author(record.model))} wrote the project, which imports no reference code.",
        "Before any of that code existed, each concept was given a test written from its formula and a replacement "
        "that removes it, and the metrics were defined.",
        f"The test or replacement for {listed(amended)} was rewritten after the code existed." if amended else "",
        "The code for the metrics was rewritten after the method’s code existed." if record.measure_amended else "",
        f"The authors edited {listed(list(map(escape, record.edited)))} by hand." if record.edited else "",
        "A harness, and not the model, decided whether a concept was implemented. Its test had to pass, and to fail "
        "both when the function was replaced and when its result was distorted. Training had to call the function, "
        "and distorting or replacing it had to change the trained model’s outputs.",
        f"The code went through {spelt(len(record.tries), 'version')}." if len(record.tries) > 1 else "",
    ]
    return " ".join(filter(None, sentences))


def repositories(work: ImplementationLabels) -> str:
    """Describe and tabulate the reference code that was read."""
    found = work.record.repositories
    read = [each for each in found if each.read]
    rows = [(e.name, e.licence or "None stated", "" if e.stars is None else f"{e.stars:,}") for e in read]
    if not rows:
        return "No reference code was read."
    text = f"We ranked {len(found)} repositories, and read " if len(found) > len(rows) else "We read "
    text += "the reference code in @tbl:repositories, none of which was run."
    return f"{text}\n\n{table(('Repository', 'Licence', 'Stars'), rows, 'The reference code', 'repositories')}"


def data(work: ImplementationLabels) -> str:
    """Describe the cases and their split."""
    if not (rows := work.record.rows):
        return ""
    held = [f"“{escape(name)}”" + _shape(about) for name, about in work.record.arrays.items()]
    parts = listed([f"{count:,} for {'testing' if name == 'test' else name}" for name, count in rows.items()])
    own, found = work.study.settings.implement, screened.screening(work.study, work.record.screened)
    by = escape(own.split_by or "")
    how = f"in order of {by}" if own.split == "time" else f"as whole groups of {by}" if by else "at random"
    sentences = [
        f"The data comprised {counted(sum(rows.values()), 'case')}, divided once {how} into {parts}.",
        f"Each held {listed(held)}." if 0 < len(held) <= MOST_ARRAYS_NAMED else "",
        found,
        work.record.data_credit,
        "The model developed the code on the training and validation cases alone.",
    ]
    return " ".join(filter(None, sentences))


def _shape(description: str) -> str:
    sizes = re.search(r"shape \(rows, ([\d, ]+)\)", description)
    return f" ({sizes[1].replace(', ', ' × ')} values)" if sizes else ""


def experiment(work: ImplementationLabels) -> str:
    """Describe the method's training and its metrics."""
    if not work.metrics or not work.record.seeds:
        return "No experiment was run."

    def described(metric: MetricDefinition) -> str:
        definition = work.vetted(metric.definition)
        definition = Markup(definition[0].lower() + definition[1:]) if definition[1:2].islower() else definition
        return f"{work.of(metric)} ({f'{definition}; ' if definition else ''}{metric.better} is better)"

    primary, *others = map(described, work.metrics)
    settings = " and the settings in @tbl:settings" if work.settings else ""
    return (
        f"We trained the method with {spelt(len(work.record.seeds), 'random seed')}{settings}. "
        f"The primary metric was {primary}.{f' We also measured {listed(others)}.' if others else ''} "
        "The metrics were computed on the test cases, by code that ran separately from the method. "
        "Intervals are 95% *t* intervals over seeds."
    )


def variants(work: ImplementationLabels) -> str:
    """Describe the ablations and the further experiments."""
    further = [each for each in work.others if each.changes]
    text = ""
    if len(further) < len(work.others):
        text += "Each implemented concept was then replaced in turn, and the method trained again with the same seeds. "
    if work.baseline and not work.baseline.without:
        text += "The baseline had all of them replaced at once. "
    if further:
        count = spelt(len(further), "experiment")
        text += f"A model acting as advisor, which saw validation scores only, added {count} with other settings. "
    text += "Differences from the method are paired by seed."
    if any(each.p is not None for each in work.summaries):
        text += " A difference in accuracy also had to pass an exact paired test over the test cases, or their units."
    return text


def reproduction(work: ImplementationLabels) -> str:
    """Give the command that makes the table of scores again, if the project has one."""
    if not (work.record.is_complete and work.study.has(project_file("reproduce.py"))):
        return ""
    return "The command `python project/reproduce.py` trains every variant again and prints their test scores."


def settings(work: ImplementationLabels) -> str:
    """Tabulate the settings of the full runs."""
    rows = [(capitalised(name.replace("_", " ")), shown(value)) for name, value in work.settings.items()]
    return table(("Setting", "Value"), rows, "The settings of the full runs", "settings") if rows else ""
