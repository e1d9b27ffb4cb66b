"""How many false sentences the reader catches, and how many true ones it refuses.

python benchmarks/reader.py CASE SENTENCES OUT --model NAME --base-url URL [--batch 50] [--seed 0]

CASE is a folder with sleep.csv, plan.toml, notes.md and refs.bib. SENTENCES has a line for each sentence, with tabs
between its passage, its text and "true" or "false". A line with no label is false. A passage is title, abstract,
introduction, methods, results or discussion, and results-H2 is a passage about H2. The study is kept in OUT, so that
a second run pays for no call again. With `--facts` in the place of the model, it prints what a sentence may rest on.

The sentences are shuffled, and read in papers of `--batch`, by the check that the manuscript stage makes before any
repair. A paper whose reader fails its controls has all its sentences refused.
"""

import argparse
import sys
from pathlib import Path
from random import Random

from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.writeup.drafting.context import WritingContext

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import claims_study

ORDER = ("title", "abstract", "introduction", "methods", "results", "reading", "discussion")


def check(study: Study, rows: list[list[str]], model: str, base_url: str) -> list[tuple[list[str], str, str]]:
    """Return each row with why it was refused, if it was, and how it was read."""
    rows = sorted(rows, key=lambda row: ORDER.index(row[0].partition("-")[0]))
    draft, checks = claims_study.drafted(study, rows), claims_study.repairer(study, model, base_url)
    faults = checks.faults(draft, reader := checks.reader(draft))
    print(f"{len(rows)} sentences: the reader missed {reader.missed} of {reader.tested} controls.")
    return [
        (
            row,
            " ".join(problem for fault in faults if fault.passage is passage for problem in fault.problems),
            " | ".join(dict.fromkeys(each.claims for each in draft.readings if each.sentence in passage.text)),
        )
        for row, passage in zip(rows, draft.passages, strict=True)
    ]


def print_facts(study: Study) -> None:
    context = WritingContext.of(study)
    print("## Notes", context.notes, "## Plan", f"```toml\n{study.text(layout.PLAN)}```", sep="\n\n")
    print(
        "\n## What was done, and the true results", *context.facts(), *map(context.account, context.topics), sep="\n\n"
    )
    print("\n## Passages that may be cited\n")
    for source in claims_study.drafted(study, []).sources:
        print(f"- [@{source.quotation.key}] {source.work}: {source.quotation.text}")
    print("\n## Figures and tables\n", " ".join(context.mentions), "\n## References\n", sep="\n")
    for name, value in context.references().items():
        print(f"- `{{{{{name}}}}}` prints: {value}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("case", "sentences", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--model")
    parser.add_argument("--base-url")
    parser.add_argument("--batch", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--facts", action="store_true")
    given = parser.parse_args()
    if not (given.facts or (given.model and given.base_url)):
        parser.error("give --model and --base-url, or --facts")
    rows = [[*row, "false"][:3] for row in claims_study.rows_of(given.sentences) if row[0] != "passage"]
    for row in rows:
        if len(row) < 3 or row[0].partition("-")[0] not in ORDER or row[2] not in ("true", "false"):
            parser.error(f"this line is not a passage, a sentence and true or false: {row}")
    is_made = (given.out / layout.FIGURES).is_file()
    study = Study.open(given.out) if is_made else claims_study.analysed(given.case, given.out.resolve())
    if given.facts:
        return print_facts(study)
    Random(given.seed).shuffle(rows)
    papers = [rows[start : start + given.batch] for start in range(0, len(rows), given.batch)]
    checked = [each for paper in papers for each in check(study, paper, given.model, given.base_url)]
    for (passage, text, label), why, reading in checked:
        if bool(why) == (label == "true"):
            print(f"\n{'REFUSED' if why else 'MISSED'} {passage}: {text}\n  read as: {reading}\n  {why}".rstrip())
    print()
    for label, verb in (("false", "caught"), ("true", "refused")):
        if refused := [bool(why) for row, why, _ in checked if row[2] == label]:
            count, total = sum(refused), len(refused)
            print(f"{label.title()} sentences {verb}: {count} of {total} ({count / total:.1%})")
    calls = study.journal.calls()
    print(f"{sum(call.prompt_tokens + call.generated_tokens for call in calls):,} tokens in {len(calls)} calls")


if __name__ == "__main__":
    main()
