"""What follows from the plan alone, for the preregistration and the Methods alike."""

from ai_scientist_nb.documents.markdown import escape, listed, sentence
from ai_scientist_nb.stats.effect_sizes import POWER_SCALES
from ai_scientist_nb.stats.methods.registry import title_of
from ai_scientist_nb.stats.robustness import described
from ai_scientist_nb.study.plan import Hypothesis, Plan
from ai_scientist_nb.study.results import Power
from ai_scientist_nb.writeup.numbers import significant


def protocol(plan: Plan) -> str:
    """Return the plan's own words on its design and collection."""
    given = plan.protocol
    return " ".join(filter(None, map(sentence, (given.design, given.randomization, given.blinding, given.collection))))


def alternatives(hypothesis: Hypothesis) -> list[str]:
    """Return a few words for each alternative analysis."""
    return [title_of(text) or f"“{escape(text)}”" for text in map(described, hypothesis.alternatives)]


def power(plan: Plan, powers: dict[str, Power]) -> str:
    """Return the power analysis in words. It is never observed power, which would only restate the p-value."""
    if not powers:
        return ""
    first, sentences = next(iter(powers.values())), []
    terms = f"{significant(100 * first.power, 3)}% power at α = {significant(first.alpha, 2).removeprefix('0')}"
    why = "the level of the last look" if plan.sequential else "the strictest level under the correction"
    if first.alpha < plan.alpha:
        terms += f" ({why})"
    alike: dict[str, list[str]] = {}
    for name, found in powers.items():
        if found.detectable:
            alike.setdefault(_effect(found, found.detectable), []).append(escape(name))
    detectable = [f"{size} ({', '.join(hypotheses)})" for size, hypotheses in alike.items()]
    if detectable:
        what = "effects detectable with {} were" if len(detectable) > 1 else "effect detectable with {} was"
        sentences.append(f"Given the size of the sample, the smallest {what.format(terms)} {listed(detectable)}.")
    for name, found in powers.items():
        if found.expected and found.needed:
            source = escape(str(plan.by_id()[name].effect_source).rstrip("."))
            recruit = ""
            if found.recruit != found.needed:
                recruit = f", or {found.recruit:,} recruited with {plan.protocol.attrition:.0%} attrition"
            sentences.append(
                f"For {escape(name)} we assumed {_effect(found, found.expected)} (source: {source}), for which {terms} "
                f"needs a sample of {found.needed:,}{recruit}."
            )
    if simulated := [escape(name) for name, found in powers.items() if found.simulated]:
        sentences.append(f"Power was simulated for {listed(simulated)}.")
    if assumed := list(dict.fromkeys(each for found in powers.values() for each in found.assumptions)):
        sentences.append(f"These figures assume {listed(assumed)}.")
    return " ".join(sentences)


def _effect(found: Power, value: float) -> str:
    shown = f"{value:.2f}" if value >= 0.095 else significant(value, 2)
    return f"{POWER_SCALES[found.effect].symbol} = {shown.removeprefix('0') if found.effect == 'r' else shown}"
