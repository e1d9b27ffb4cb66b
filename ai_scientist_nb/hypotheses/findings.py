"""Each hypothesis with its verdict, for the terminal and the panel."""

import re

from ai_scientist_nb.study import layout
from ai_scientist_nb.study.findings import FindingLine
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.results import Failures, Result, Results


def verdicts_of(study: Study, with_reports: bool) -> list[FindingLine]:
    """Return a line for each planned hypothesis, including those that have no result."""
    plan, results = study.load(Lock, layout.LOCK).plan, study.load(Results, layout.RESULTS).results
    failures, lines = study.load(Failures, layout.FAILURES).reasons, []
    for each in plan.hypothesis:
        line = FindingLine(id=each.id, statement=each.statement, outcome=f"no result: {failures.get(each.id)}")
        if result := results.get(each.id):
            line.outcome = result.verdict or ("exploratory" if result.exploratory else "estimated")
            line.notebook, line.cell = result.notebook, result.cell
            line.report = _plain_report(result, plan.alpha) if with_reports else ""
        lines.append(line)
    return lines


def _plain_report(result: Result, alpha: float) -> str:
    from ai_scientist_nb.hypotheses.report import statistics  # It loads SciPy, which `scientist status` can spare.

    subscripted = re.sub(r"~([^\W\d]+)~", r"_\1", statistics.report(result, alpha))
    return re.sub(r"[*\\~^]", "", subscripted)
