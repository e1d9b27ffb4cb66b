"""What an exploration adds to the answer that the terminal and the panel show."""

from ai_scientist_nb.hypotheses.findings import size_in_words
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.exploration import Opening
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.results import Result, Results


def on_all_rows(study: Study) -> str:
    """Return a sentence with the estimates from both parts together, which are more precise but are no test."""
    plan, results = study.load(Lock, layout.LOCK).plan, study.load(Results, layout.RESULTS).results
    sizes = []
    for name, whole in study.load(Opening, layout.OPENING).whole.items():
        if whole.finding and name in results and whole.test == results[name].test:
            groups = results[name].groups or []
            result = Result(test=whole.test, groups=groups if len(groups) == 2 else None, **whole.finding.plain())
            sizes.append(f"{name} gives {size_in_words(plan, plan.by_id()[name], result)}")
    return f"On all the rows, where its choice may flatter it, {'; '.join(sizes)}." if sizes else ""
