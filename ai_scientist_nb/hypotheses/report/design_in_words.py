"""What a hypothesis takes as its unit, its event and its scale, and where its term is tested, in words."""

from ai_scientist_nb.documents.markdown import escape
from ai_scientist_nb.hypotheses.report.labels import Labels
from ai_scientist_nb.stats.formula import parse_term
from ai_scientist_nb.stats.methods.registry import method_of
from ai_scientist_nb.stats.terms import formula_of, interacting
from ai_scientist_nb.stats.times import ROW_ORDER
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.writeup.numbers import plain


def of_rows(hypothesis: Hypothesis, labels: Labels, past: bool) -> list[str]:
    """Return the sentences on how the rows belong together."""
    be, are = ("was", "were") if past else ("is", "are")
    method, sentences = method_of(hypothesis.test), []
    if hypothesis.is_custom:
        return []
    if weights := hypothesis.named("weights"):
        sentences.append(f"Each row {be} counted as often as {labels.of(weights)} says.")
    if (subject := hypothesis.named("subject")) and method.averages_rows:
        sentences.append(
            f"Any repeated observations {are} averaged within each {_unit(subject, labels)} and condition."
        )
    elif subject and not method.is_multilevel:
        sentences.append(f"The unit of analysis {be} the {_unit(subject, labels)}.")
    if cluster := hypothesis.named("cluster"):
        sentences.append(
            f"Standard errors {are} robust to clustering by {_unit(cluster, labels)} "
            "(CR2, with small-sample degrees of freedom)."
        )
    if time := hypothesis.named("time"):
        order = "the file" if time == ROW_ORDER else labels.of(time)
        sentences.append(
            f"The rows {are} a series in the order of {order}. The errors {are} taken as autoregressive, with the "
            "autocorrelation at its estimate or at the upper limit of its interval, whichever "
            f"{'gave' if past else 'gives'} the larger standard error, and any linear trend {be} allowed for."
        )
    return sentences


def of_claim(hypothesis: Hypothesis, labels: Labels, past: bool) -> list[str]:
    """Return the sentences on what the tested number is."""
    be, formula, sentences = "was" if past else "is", formula_of(hypothesis), []
    if hypothesis.event and formula:
        measures = labels.of_all(formula.measures)
        sentences.append(f"The event {be} “{escape(hypothesis.event)}” in {measures}.")
    if hypothesis.scale:
        null = plain(hypothesis.mu or int(hypothesis.scale == "ratio"))
        sentences.append(f"The estimate {be} a {hypothesis.scale}, and its direction {be} judged against {null}.")
    if (others := interacting(hypothesis)) and (hypothesis.direction or hypothesis.contrast):
        sentences.append(
            f"The effect {be} averaged over {labels.of_all(others)}, with groups weighted equally and any other "
            "number at its mean."
        )
    if "either direction" in hypothesis.assume and not hypothesis.direction:
        sentences.append(f"No direction {be} predicted.")
    return sentences


def _unit(name: str, labels: Labels) -> str:
    *outer, own = parse_term(name)
    return labels.of(own) + "".join(f" of each {labels.of(each)}" for each in outer)
