"""What a sentence can claim of an implementation: what was built, and what each variant changed."""

from collections.abc import Iterator

from ai_scientist_nb.implement.report.labels import ImplementationLabels
from ai_scientist_nb.writeup.claimable import Claimable, Outcome, Shown, sign_of


def claimable(work: ImplementationLabels) -> Iterator[Claimable]:
    """Yield each variant against the method on each metric, and whether the method and each concept were built."""
    for variant in work.others:
        for metric in (each for each in work.metrics if each.id in variant.differences):
            shown: Shown = "effect" if work.direction(variant, metric) else "unclear"
            better = sign_of(variant.differences[metric.id].mean) * (1 if metric.better == "higher" else -1)
            ours, theirs = f"{work.name(metric)} in the method", f"in its variant {work.change(variant)}"
            yield Claimable(
                f"ablations/{variant.id}/{metric.id}",
                f"{ours} differed from that {theirs}",
                Outcome("untested" if work.is_untested(variant, metric) else shown, -better),
                f"{ours} was better than {theirs}",
                f"{ours} was worse than {theirs}",
                is_causal=True,
            )
    unverified = work.record.unverified
    parts = {"all": ("the whole method, in full", work.is_whole, not unverified)}
    for each in work.record.concepts:
        parts[each.id] = (work.name(each), each not in work.record.absent, each not in unverified)
    for name, (words, is_built, is_checked) in parts.items():
        outcome = Outcome("untested" if is_built else "no result")
        traits = {"built": is_built, "verified": is_built and is_checked}
        yield Claimable(f"concepts/{name}", words, outcome, traits=traits, is_clause=False)
