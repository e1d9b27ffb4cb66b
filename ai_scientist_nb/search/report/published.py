"""Published scores beside ours, each in its source's own words."""

from ai_scientist_nb.documents.markdown import Markup, capitalised, escape, table
from ai_scientist_nb.literature.survey import Quotation
from ai_scientist_nb.search.report.labels import SearchLabels
from ai_scientist_nb.study.records import Record

SPLITS = {"random": "a random split", "stratified": "a stratified split", "grouped": "a split by group"}
SPLITS |= {"time": "a split by time"}


class Quoted(Record):
    """A published score, as printed in `quotation`. `split` is the source's words on what it was tested on."""

    value: str
    quotation: Quotation
    split: Quotation | None = None


class Published(Record):
    """The published scores. With no `model`, code picked the sentences by the metric's name alone."""

    model: str | None = None
    scores: list[Quoted] = []


def comparison(labels: SearchLabels, published: Published) -> str:
    """Return a paragraph and a table that set our score beside the published ones."""
    if not published.scores:
        return ""
    task, ours = labels.task, labels.final.tested[labels.final.winner].score.value
    own = "the supplied test set" if task.test_is_given else f"{SPLITS[task.split]} of our own"
    rows = [("This study", Markup(labels.score(ours)), "The selected method", f"{task.n_test:,} cases, from {own}")]
    for each in published.scores:
        page = f" [p. {each.quotation.page}]" if each.quotation.page else ""
        split = f"“{each.split.text}”" if each.split else "Not found in the passages read"
        rows.append((Markup(f"@{each.quotation.key}{page}"), escape(each.value), f"“{each.quotation.text}”", split))
    text = (
        f"@tbl:published sets our test {labels.metric} beside published figures, which we quote and did not "
        f"reproduce. The splits differ, or cannot be shown to be the same: ours is {own}, and each source used "
        "the cases that it describes. The figures therefore give a sense of scale, and no ranking."
    )
    note = "Each quotation was found word for word in its source."
    if not published.model:
        note += " They were picked by the name of the metric alone, and may concern another task."
    header = ("Source", capitalised(task.metric_title), "What was scored", "Tested on")
    return f"{text}\n\n{table(header, rows, 'Our score beside published ones', 'published', note)}"
