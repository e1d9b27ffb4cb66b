"""Every check that needs neither a model nor a network."""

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
    """`checked` and `notes` say how much was looked at, so that silence is not taken for approval."""

    errors: list[AuditFinding] = []
    doubts: list[AuditFinding] = []
    checked: dict[str, int] = {}
    notes: list[str] = []

    def add(self, findings: list[AuditFinding]) -> None:
        for each in {(each.place, each.quotation, each.message): each for each in findings}.values():
            (self.errors if each.level == "error" else self.doubts).append(each)


def audit(paper: PaperText, conventions: Conventions | None = None, alpha: float | None = None) -> Audit:
    """Without `alpha`, the significance level is the one that the paper states."""
    conventions = conventions or Conventions()
    conventions = replace(conventions, alpha=alpha or stated_alpha(paper) or conventions.alpha)
    tests = [test for sentence in paper.sentences for test in reported_tests(sentence.text)]
    report = Audit(
        checked={"tests": len(tests), "intervals": intervals_in(paper), "means": len(MEAN.findall(paper.text))}
    )
    report.add(
        [
            *check_p_values(paper, conventions),
            *check_intervals(paper),
            *check_means(paper),
            *check_sample_sizes(paper),
            *check_wording(paper, conventions.alpha),
            *check_consistency(paper),
        ]
    )
    if (
        alone := sum(bool(found["value"]) for found in P_VALUE.finditer(paper.text)) - sum(bool(t.p) for t in tests)
    ) > 0:
        report.notes.append(f"P-values with no statistic and degrees of freedom to check them against: {alone}.")
    read = sum(bool(LOOKS_LIKE_A_TEST.match(test.text)) for test in tests)
    if (unread := len(LOOKS_LIKE_A_TEST.findall(paper.text)) - read) > 0:
        hint = " Tables are not read" + ", and a PDF can garble its signs" * paper.has_pages + "."
        report.notes.append(
            f"Results that begin like a t or F test but could not be read to a p-value: {unread}.{hint}"
        )
    return report
