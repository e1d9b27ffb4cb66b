"""What the Methods say of collected data: who took part, what they were paid, and under whose approval."""

from collections.abc import Iterator, Mapping

from ai_scientist_nb.documents.markdown import escape, listed, table
from ai_scientist_nb.hypotheses.report.evidence import Evidence
from ai_scientist_nb.study.collection import Collection
from ai_scientist_nb.study.experiments import title
from ai_scientist_nb.study.recruitment import Recruitment, money
from ai_scientist_nb.writeup.numbers import counted, day, plain, significant
from ai_scientist_nb.writeup.report import Required

UNUSED = {
    "partial": "incomplete",
    "duplicate": "from someone who had already taken part",
    "unmatched": "matched to no submission",
    "withdrawn": "from someone who withdrew or was rejected",
    "unreadable": "unreadable",
    "surplus": "beyond the planned number",
}
ASIDE = "Set aside: "
ENDINGS = {
    "target reached": "when the planned number was reached",
    "places filled": "when every place had been filled",
    "stopped by a person": "when the authors stopped it",
}


def participants(evidence: Evidence) -> str:
    """Return the paragraph on who took part, if the study collected its data."""
    record, collection = evidence.recruitment, evidence.plan.collection
    if not (record and collection):
        return ""
    sentences = [_recruited(record, collection), _eligible(collection), _paid(record)]
    sentences += [*_as_answered(record), _yield(record, collection)]
    if collection.count == "sessions":
        sentences.append("Participants’ identifiers were replaced by codes before analysis.")
    return " ".join(filter(None, sentences))


def _recruited(record: Recruitment, collection: Collection) -> str:
    start, end = (day(time) if time else "" for time in (record.published or record.first_data, record.ended))
    dates = f" on {start}" if start == end else f" between {start} and {end}"
    source = (
        f"Participants were recruited on {_platform(record)}" if record.draft else "The data were delivered as files"
    )
    ending = f", and collection ended {ENDINGS[record.reason]}" if record.reason else ""
    return f"{source}{dates if start and end else ''}{ending}."


def _platform(record: Recruitment) -> str:
    return escape(record.platform[0].upper() + record.platform[1:])


def _eligible(collection: Collection) -> str:
    terms = [f"having {each}" if "vision" in each and ":" not in each else each for each in collection.eligibility()]
    terms = [f"being {each}" if each.startswith(("aged ", "fluent ")) else each for each in terms]
    terms = [f"answering “{each}”" if ": " in each else each for each in terms]
    return f"Eligibility required {listed([escape(each) for each in terms])}." if terms else ""


def _paid(record: Recruitment) -> str:
    if not (draft := record.draft):
        return ""
    reward, minutes = draft.offer.reward, draft.offer.minutes
    hourly = money(round(reward * 60 / minutes), draft.currency)
    took = f"; the median time taken was {significant(median, 3)} minutes" if (median := record.median_minutes) else ""
    return (
        f"The reward was {escape(money(reward, draft.currency))} for an expected {counted(minutes, 'minute')} "
        f"({escape(hourly)} an hour){took}."
    )


def _as_answered(record: Recruitment) -> list[str]:
    """What the authors settled about the sessions, once the files had come."""
    said = []
    for given in record.read_as.values():
        if given.least_rows:
            said.append(f"a whole session had at least {counted(given.least_rows, 'row')}")
        elif given.more_rows_than:
            said.append(f"a whole session had more than {counted(given.more_rows_than, 'row')}")
        if given.most_rows:
            said.append(f"a person’s rows after the first {given.most_rows:,} were of a second session")
        if given.id_column == "none":
            said.append("no column identified participants")
        elif given.id_column:
            said.append(f"the column {escape(given.id_column)} identified participants")
        if given.earlier_ids:
            whose = "the same people" if given.earlier_ids == "same people" else "other people"
            said.append(f"IDs that an earlier experiment also had were those of {whose}")
    return [f"The authors stated that {listed(said)}."] if said else []


def _yield(record: Recruitment, collection: Collection) -> str:
    counts, noun = record.counts, collection.count.removesuffix("s")
    left = [f"{n:,} {what}" for n, what in ((counts.returned, "withdrew"), (counts.timed_out, "timed out")) if n]
    finished = listed([f"{counts.finished:,} finished", *left])
    began = f"Of {counts.started:,} who began, {finished}." if counts.started else ""
    if 1 < counts.started == counts.finished:
        began = f"All {counts.started:,} who began the task {'submitted' if counts.partial else 'finished'} it."
    lost = f"No data arrived for {counts.missing:,} of those who finished." if counts.missing else ""
    unused = [
        f"{n:,} {'was' if n == 1 else 'were'} {why}" for kind, why in UNUSED.items() if (n := getattr(counts, kind))
    ]
    aside = f"Of the {noun}s received, {listed(unused)}; these were set aside unanalysed." if unused else ""
    kept = f"We obtained {counted(counts.kept, f'complete {noun}')}, against a target of {record.target:,}."
    return " ".join(filter(None, [began, lost, aside, kept]))


def attrition(evidence: Evidence) -> str:
    """Return the sentence and table on what became of everyone who began, with a column for each experiment."""
    parts = [each for each in evidence.experiments if each.recruitment and each.plan.collection]
    if not parts:
        return ""
    columns = [_steps(each) for each in parts]
    steps = [step for step in columns[0] if any(column[step] for column in columns)]
    rows = [[step, *(f"{column[step]:,}" if column[step] is not None else "–" for column in columns)] for step in steps]
    shares = [_share_lost(column) for column in columns]
    rows.append(["Attrition (%)", *("–" if share is None else f"{share:.1f}" for share in shares)])
    header = ["Step", *([title(each.number) for each in parts] if len(evidence.experiments) > 1 else ["Number"])]
    note = "Attrition is the share who were not analysed, of those who began or else of what was received."
    text = "@tbl:attrition follows the participants from the start to the analysis."
    if any(column["Complete"] != (column["Began"] or _received(column)) for column in columns):
        text += " Those without complete data were not compared with the rest, so they may differ, by condition too."
    return f"{text}\n\n{table(header, rows, 'Recruitment and attrition', 'attrition', note)}"


def _steps(part: Evidence) -> dict[str, int | None]:
    """The platform counts people, and the files are counted apart, so one person can be in a line of each."""
    assert part.recruitment
    counts, analysed = part.recruitment.counts, {h.table for h in part.plan.hypothesis}
    flows = [flow for name, flow in part.sample.tables.items() if name in analysed] or list(part.sample.tables.values())
    is_by_row = bool(part.plan.collection and part.plan.collection.count == "rows")
    sizes = [flow.kept if is_by_row and not flow.made else flow.participants_kept for flow in flows]
    kept = max((size for size in sizes if size is not None and size <= counts.kept), default=None)
    of_platform = {
        "Began": counts.started,
        "Rejected or screened out": counts.refused,
        "Withdrew": counts.returned,
        "Timed out": counts.timed_out,
        "Finished": counts.finished,
        "Finished, but sent no data": counts.missing,
    }
    return {
        "Planned": part.recruitment.target,
        **{step: count if counts.started else None for step, count in of_platform.items()},
        **{f"{ASIDE}{why}": getattr(counts, kind) for kind, why in UNUSED.items()},
        "Complete": counts.kept,
        "Excluded under the plan": None if kept is None else counts.kept - kept,
        "Analysed": kept,
    }


def _received(steps: dict[str, int | None]) -> int:
    return sum(count or 0 for step, count in steps.items() if step == "Complete" or step.startswith(ASIDE))


def _share_lost(steps: dict[str, int | None]) -> float | None:
    start, kept = steps["Began"] or _received(steps), steps["Analysed"]
    return None if kept is None or not start else 100 * (start - kept) / start


def required(evidence: Evidence, values: Mapping[str, str]) -> Iterator[Required]:
    """Yield what a paper must say of a collection, and of an estimate that is pooled over experiments."""
    for part in (each for each in evidence.experiments if each.recruitment and each.plan.collection):
        own = "" if part is evidence else f".{part.number}"
        yield Required("how participants were recruited and paid", "methods", f"sample.participants{own}")
    if values["sample.attrition"]:
        yield Required("the attrition, with @tbl:attrition", "results", "sample.attrition", (("tbl:attrition",),))
    if values["study.pooling"]:
        yield Required("the caution on pooling over experiments", "discussion", "study.pooling")


def shortfall(evidence: Evidence) -> list[str]:
    """Return the deviation of stopping short, which changes nothing in the plan's text."""
    record = evidence.recruitment
    if not record or record.counts.kept >= record.target:
        return []
    how = "was stopped by the authors" if record.reason == "stopped by a person" else "ended"
    return [f"Collection {how} at {record.counts.kept:,} of the {record.target:,} that were planned."]


def rehearsal(evidence: Evidence) -> str:
    """Return the sentences on the dry run, if there was one."""
    run = evidence.recruitment and evidence.recruitment.dry_run
    if not run or not run.source:
        return ""
    powers = [f"{each.power:.0%} for {escape(name)}" for name, each in run.hypotheses.items() if each.power is not None]
    found = f", in which power was {listed(powers)}" if powers else ""
    return (
        f"Before collection, the whole plan was run on data simulated from {run.source}{found}. "
        "No simulated data entered the results."
    )


def ethics(evidence: Evidence) -> str:
    """Return the sentence on ethics approval, if the plan gives a reference."""
    plans = (each.plan.collection for each in evidence.experiments)
    references = list(dict.fromkeys(escape(each.ethics_approval) for each in plans if each and each.ethics_approval))
    noun = "references" if len(references) > 1 else "reference"
    return f"The data were collected under ethics approval ({noun} {listed(references)})." if references else ""


def intended(collection: Collection) -> str:
    """Return the preregistration's sentences on recruitment and pay."""
    source = "The data will be delivered as files."
    if collection.platform != "folder":
        source = f"Participants will be recruited on {escape(collection.platform.title())}."
    pay = ""
    if collection.minutes and collection.hourly_pay is not None:
        rate = f"{plain(collection.hourly_pay)} {collection.currency or ''}".strip()
        pay = f"They will be paid {rate} an hour, for an expected {counted(collection.minutes, 'minute')}."
    approval = f"The ethics reference is {escape(collection.ethics_approval)}." if collection.ethics_approval else ""
    return " ".join(filter(None, [source, _eligible(collection).replace("required", "requires", 1), pay, approval]))


def session_rules(collection: Collection) -> list[str]:
    """Return, for the preregistration, what is left out by rule before the plan's own exclusions."""
    noun, rules = collection.count.removesuffix("s"), []
    if collection.platform != "folder":
        rules += [
            "People who return the study, do not consent, time out or are rejected.",
            "Sessions whose ID is that of no submission.",
        ]
    elif noun == "session":
        rules.append("Rows without an ID, in a file that holds several people.")
    if noun == "session":
        short = "those that end sooner than a whole session does"
        if collection.least_rows:
            short = f"those of fewer than {counted(collection.least_rows, 'row')}"
        rules += [
            f"Incomplete sessions: {short}, those whose answers break off, and those that lack one of a person’s "
            "files. This is judged from the number of rows and from which cells are empty, never from a result.",
            "Each session after a person’s first whole one, and people who took part in an earlier experiment.",
        ]
    return [*rules, "Files that cannot be read.", f"{noun.capitalize()}s that come after the planned number."]
