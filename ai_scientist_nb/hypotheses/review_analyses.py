"""The analyses that a review stored as hypotheses before release 0.5.0, to which a stored text still refers."""

from dataclasses import replace

from ai_scientist_nb.common.withholding import Levels
from ai_scientist_nb.documents.markdown import escape
from ai_scientist_nb.errors import ScientistError
from ai_scientist_nb.hypotheses.analysis import explored
from ai_scientist_nb.hypotheses.report import findings, methods
from ai_scientist_nb.hypotheses.report.evidence import Evidence
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.plan import Hypothesis


def explore(analysis: Hypothesis, study: Study) -> dict[str, str]:
    """Run an analysis, and return the values of its references. Nothing here is stored with the locked results."""
    try:
        analysis, result = explored(analysis, study)
    except ScientistError as error:
        method, results = "", f"This analysis gave no result: {escape(error)}"
    else:
        apart = replace(Evidence.of(study), results={analysis.id: result})
        levels = Levels.of(apart.lock, [analysis])
        apart, analysis = apart.under(levels), levels.in_record(analysis)
        method, results = methods.method(apart, analysis), findings.results(apart, analysis)
    values = {"statement": escape(analysis.statement), "method": method, "results": results}
    return {f"{analysis.id}.{name}": value for name, value in values.items()}
