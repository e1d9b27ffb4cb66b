"""Every check that needs neither a model nor a network."""

from collections.abc import Iterable
from dataclasses import replace

from ai_scientist_nb.audit.consistency import check_consistency, stated_alpha
from ai_scientist_nb.audit.findings import AuditFinding
from ai_scientist_nb.audit.intervals import check_intervals, intervals_in
from ai_scientist_nb.audit.means import MEAN, check_means
from ai_scientist_nb.audit.p_values import Conventions, check_p_values
from ai_scientist_nb.audit.paper import PaperText
from ai_scientist_nb.audit.reported import LOOKS_LIKE_A_TEST, P_VALUE, reported_tests
from ai_scientist_nb.audit.sample_sizes import check_sample_sizes
from ai_scientist_nb.audit.wording import check_wording
from ai_scientist_nb.study.records import Record


class Audit(Record):
    """An audit's findings. `checked` and `notes` say how much was looked at, so silence is not taken for approval."""

    errors: list[AuditFinding] = []
    doubts: list[AuditFinding] = []
    checked: dict[str, int] = {}
    notes: list[str] = []

    def add(self, findings: Iterable[AuditFinding]) -> None:
        """Sort findings into errors and doubts, dropping repeats."""
        for each in {(each.place, each.quotation, each.message): each for each in findings}.values():
            (self.errors if each.level == "error" else self.doubts).append(each)


def audit(paper: PaperText, conventions: Conventions | None = None, alpha: float | None = None) -> Audit:
    """Run every offline check on a paper. Without `alpha`, the significance level is the one that it states."""
    conventions = conventions or Conventions()
    conventions = replace(conventions, alpha=alpha or stated_alpha(paper) or conventions.alpha)
    tests = [test for sentence in paper.sentences for test in reported_tests(sentence.text)]
    checked = {"tests": len(tests), "intervals": intervals_in(paper), "means": len(MEAN.findall(paper.text))}
    report = Audit(checked=checked)
    report.add(check_p_values(paper, conventions))
    report.add(check_intervals(paper))
    report.add(check_means(paper))
    report.add(check_sample_sizes(paper))
    report.add(check_wording(paper, conventions.alpha))
    report.add(check_consistency(paper))
    p_values = sum(bool(found["value"]) for found in P_VALUE.finditer(paper.text))
    if (alone := p_values - sum(bool(test.p) for test in tests)) > 0:
        report.notes.append(f"P-values with no statistic and degrees of freedom to check them against: {alone}.")
    read = sum(bool(LOOKS_LIKE_A_TEST.match(test.text)) for test in tests)
    if (unread := len(LOOKS_LIKE_A_TEST.findall(paper.text)) - read) > 0:
        note = f"Results that begin like a t or F test but could not be read to a p-value: {unread}."
        garbled = ", and a PDF can garble its signs" if paper.has_pages else ""
        report.notes.append(f"{note} Tables are not read{garbled}.")
    return report
