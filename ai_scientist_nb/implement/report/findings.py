"""The Results of an implementation. What is missing is said wherever the method is summed up."""

from ai_scientist_nb.documents.markdown import Markup, capitalised, escape, listed, sentence, table
from ai_scientist_nb.implement.record import BASELINE, ConceptCheck, MethodVariant, MetricDefinition, Summary
from ai_scientist_nb.implement.report.labels import ImplementationLabels, bare, estimate
from ai_scientist_nb.writeup import numbers, screened
from ai_scientist_nb.writeup.names import author
from ai_scientist_nb.writeup.numbers import spelt

MOST_METRICS_TABLED = 3
READINGS = {-1: "worse", 1: "better", 0: "not clearly different"}


def tally(work: ImplementationLabels) -> str:
    """Say how many of the concepts were implemented."""
    done, total = len(work.implemented), len(work.record.concepts)
    if not done:
        return "No concept was implemented."
    if done == total:
        subject = {1: "The one concept was", 2: "Both concepts were"}.get(total, f"All {spelt(total)} concepts were")
        return f"{subject} implemented and verified."
    return f"Of the {spelt(total)} concepts, {spelt(done)} {'was' if done == 1 else 'were'} implemented and verified."


def caveat(work: ImplementationLabels) -> str:
    """Say what is missing from the implementation, if anything."""
    record, sentences = work.record, []
    if absent := [work.of(concept) for concept in record.absent]:
        sentences.append(
            f"The implementation is incomplete: {listed(absent)} {'is' if len(absent) == 1 else 'are'} missing, so no "
            "result here is a result of the whole method."
        )
    if unverified := [work.of(concept) for concept in record.unverified]:
        sentences.append(f"The code for {listed(unverified)} runs, but could not be verified.")
    if record.uncovered:
        sentences.append(
            f"A model that reviewed the project found no code for {spelt(len(record.uncovered), 'step')} of the "
            "description, so the implementation may be incomplete."
        )
    return " ".join(sentences)


def verification(work: ImplementationLabels) -> str:
    """Report each concept that is missing, and the advisor's doubts."""
    record = work.record
    sentences = [f"{tally(work).removesuffix('.')} (@tbl:concepts)." if record.concepts else tally(work)]
    for concept in record.concepts:
        audit = record.audits.get(concept.id, ConceptCheck(missing="no code was accepted for it"))
        if audit.missing:
            status = "unverified" if audit.is_unverified else "missing"
            sentences.append(f"{capitalised(work.of(concept))} is **{status}**: {sentence(audit.missing)}")
        elif audit.doubt:
            sentences.append(_doubt(f"{work.of(concept)}, although it passed the checks", work.vetted(audit.doubt)))
    if record.doubt:
        sentences.append(_doubt("the project as a whole", work.vetted(record.doubt)))
    sentences += [
        f"The advisor found no code for a step of the method{_quoted(work, part)}" for part in record.uncovered
    ]
    return " ".join(sentences)


def _quoted(work: ImplementationLabels, part: str) -> str:
    return f": “{sentence(part)}”" if not work.record.open_ended or work.is_sound(part) else "."


def _doubt(about: str, words: str) -> str:
    return f"The advisor had a doubt about {about}" + (f": “{words}.”" if words else ".")


def concepts_table(work: ImplementationLabels) -> str:
    """Tabulate the checks on each concept."""
    rows = []
    for concept in work.record.concepts:
        audit = work.record.audits.get(concept.id, ConceptCheck())
        checks = (audit.passes, audit.fails_when_removed and audit.fails_when_distorted, audit.shapes_outputs)
        status = "Missing" if concept in work.record.absent else "Unverified" if audit.missing else "Implemented"
        marks = ("Yes" if check else "No" if audit.passes or not n else "–" for n, check in enumerate(checks))
        rows.append((capitalised(work.name(concept)), *marks, status))
    header = ("Concept", "Test passes", "Test fails without it", "Affects the outputs", "Status")
    return table(header, rows, "The checks on each concept", "concepts") if rows else ""


def performance(work: ImplementationLabels) -> str:
    """Report the method's test scores."""
    if work.record.failure or not work.method:
        return f"No result was obtained. {sentence(work.record.failure)}".removesuffix(" ")
    if not work.method.scores:
        return f"No result was obtained, because {_failed(work.method)}"
    scores = [f"{work.of(each)} was {estimate(work.method.scores[each.id])}" for each in work.metrics]
    subject = "the incomplete method" if work.record.absent else "the method"
    others = f" {capitalised('; '.join(scores[1:]))}." if len(scores) > 1 else ""
    return f"For {subject}, over {spelt(len(work.record.seeds), 'seed')}, mean test {scores[0]}.{others}"


def against_baseline(work: ImplementationLabels) -> str:
    """Report the baseline's score, and how it stands to the method's."""
    if not (baseline := work.baseline) or not baseline.differences:
        return ""
    primary = work.metrics[0]
    return (
        f"The baseline, with {work.all_removed}, scored {estimate(baseline.scores[primary.id])}; its "
        f"{work.of(primary)} was {_reading(work, baseline)} (paired difference from the method "
        f"{estimate(baseline.differences[primary.id])})."
    )


def _reading(work: ImplementationLabels, variant: MethodVariant) -> str:
    primary = work.metrics[0]
    difference = variant.differences[primary.id]
    if work.is_untested(variant, primary):
        return f"{'higher' if difference.mean > 0 else 'lower'} on these test cases"
    return READINGS[work.direction(variant, primary)] if difference.mean or difference.sd else "unchanged"


def _failed(variant: MethodVariant) -> str:
    failures = [run.failure for run in variant.runs if run.failure]
    why = sentence(failures[0]) if failures else ""
    return f"{spelt(len(failures))} of {spelt(len(variant.runs), 'run')} failed: {why[:1].lower()}{why[1:]}"


def ablations(work: ImplementationLabels) -> str:
    """Report how each variant differed from the method."""
    primary, alike = work.metrics[0], dict[str, list[str]]()
    for variant in (each for each in work.others if each.differences and each.id != BASELINE):
        reading = _reading(work, variant)
        size = "" if reading == "unchanged" else f" ({estimate(variant.differences[primary.id])})"
        alike.setdefault(reading, []).append(escape(work.change(variant)) + size)
    sentences = [f"@tbl:variants gives each variant’s {work.of(primary)}, and its difference from that of the method."]
    sentences += [f"It was {reading} {listed(variants)}." for reading, variants in alike.items()]
    failed = (each for each in work.others if not each.scores)
    sentences += [f"There was no result {escape(work.change(each))}, because {_failed(each)}" for each in failed]
    return " ".join(sentences)


def _cell(summary: Summary | None, decimals: int | None) -> Markup:
    """An interval keeps more than the column's `decimals` only if a limit would look like zero."""
    if summary is None:
        return Markup("")
    if summary.ci is None:
        return Markup(bare(summary))
    if decimals is None or not all(round(limit, decimals) for limit in summary.ci):
        decimals = numbers.places_for(summary.ci)
    span = numbers.span(summary.ci, decimals).replace(" ", "\u00a0")
    return Markup(f"{numbers.fixed(summary.mean, decimals)} {span}")


def variants_tables(work: ImplementationLabels) -> str:
    """Tabulate the variants: one table for the primary metric, and one for the differences in the next few."""
    primary, *others = work.metrics[: 1 + MOST_METRICS_TABLED]
    own = work.method.scores if work.method else {}
    places = {name: numbers.places_for(each.ci) for name, each in own.items() if each.ci}

    def cell(summaries: dict[str, Summary], metric: MetricDefinition) -> Markup:
        return _cell(summaries.get(metric.id), places.get(metric.id))

    rows = [
        (work.row(each), cell(each.scores, primary) or "No result", cell(each.differences, primary))
        for each in work.record.variants
    ]
    seeds = spelt(len(work.record.seeds), "seed")
    note = f"Means over {seeds}, with 95% intervals that are not adjusted for their number. "
    note += "A difference is the variant minus the method."
    if work.has_agreeing_seeds:
        note += " Where all seeds agree, there is no interval."
    header, title = ("Variant", "Mean [95% CI]", "Difference [95% CI]"), f"Test {work.name(primary)} of each variant"
    made = [table(header, rows, title, "variants", f"{note} {primary.better.title()} is better.")]
    if others and (compared := [each for each in work.others if each.differences]):
        differences = [(work.row(each), *(cell(each.differences, m) for m in others)) for each in compared]
        heads = ["Variant", *(f"{capitalised(work.name(each))} ({each.better} is better)" for each in others)]
        made.append(table(heads, differences, "Differences from the method in the other metrics", "metrics", note))
    return "\n\n".join(made)


def contributions(work: ImplementationLabels) -> str:
    """Sum up what removing each concept did."""
    primary, alike = work.metrics[0], dict[int | None, list[str]]()
    for variant in (each for each in work.others if each.without and each.differences):
        side = None if work.is_untested(variant, primary) else work.direction(variant, primary)
        alike.setdefault(side, []).append(work.of(work.concept(str(variant.without))))
    verbs = {-1: "worsened it", 1: "improved it", 0: "made no clear difference", None: "made an untested difference"}
    parts = [
        f"removing {listed(alike[side]).replace(' and ', ' or ')} {verbs[side]}" for side in verbs if side in alike
    ]
    return f"As judged by {work.of(primary)}, {'; '.join(parts).replace(' it', ' the result')}." if parts else ""


def evaluation(work: ImplementationLabels) -> str:
    """Report completeness, and correctness as the judges rated it."""
    record = work.record
    ran = "did not run to the end, and so does not count"
    if record.is_complete:
        ran = "ran to the end at full size, and so counts"
    sentences = [f"The project {ran} as complete, in the sense that it executes."]
    if record.correctness is None:
        return " ".join([*sentences, "Its correctness was not rated."])
    judges = listed([author(name) for name in dict.fromkeys(grade.model for grade in record.grades)])
    capped = ", after a reduction for each concept that did not pass its checks" if record.missing else ""
    sentences.append(
        f"Its correctness was {record.correctness:.1f} on a scale from 1 to 5, "
        f"from {spelt(len(record.grades), 'rating')} by "
        f"{judges or 'no model'}{capped}. That is a model’s opinion, unlike the checks above."
    )
    return " ".join(sentences)


def limitations(work: ImplementationLabels) -> str:
    """State the limits of the implementation."""
    record = work.record
    sentences = [
        caveat(work),
        "The formulas and their tests were written by a model, so a misreading of the source could pass every check.",
    ]
    if record.is_complete:
        sentences.append(
            f"The intervals rest on {spelt(len(record.seeds), 'seed')} and one split of one data set, and reflect only "
            "the randomness of training. The method was compared only with its own variants, which shared its settings "
            "and were not tuned, so the scores cannot be set beside published ones."
        )
    if work.has_agreeing_seeds:
        sentences.append(
            "Seeds that all agree show only that training is repeatable. Other cases would give other scores, by an "
            "amount that was not measured."
        )
    return " ".join(filter(None, [*sentences, warnings(work)]))


def warnings(work: ImplementationLabels) -> str:
    """State the limits that no paper may leave out."""
    record = work.record
    sentences = [f"An evaluation that was asked for was not made{_quoted(work, part)}" for part in record.not_evaluated]
    if record.edited:
        sentences.append("The authors’ edits followed an earlier run, whose test scores they could have seen.")
    return " ".join(filter(None, [*sentences, screened.limitation(record.screened)]))
