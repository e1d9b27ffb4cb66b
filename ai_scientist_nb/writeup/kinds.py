"""Which report a study gets."""

from ai_scientist_nb.hypotheses.report.report import HypothesisReport
from ai_scientist_nb.implement.report.report import ImplementationReport
from ai_scientist_nb.search.report.report import SearchReport
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.writeup.report import Report

REPORTS: dict[str, type[Report]] = {
    "analysis": HypothesisReport,
    "search": SearchReport,
    "implement": ImplementationReport,
}


def report_of(study: Study) -> Report:
    return REPORTS[study.kind](study)
