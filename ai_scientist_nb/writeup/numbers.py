"""Numbers as they are printed."""

import math

from ai_scientist_nb.study.results import Interval

# The level of significance of a study that has no plan to set one.
ALPHA = 0.05
MINUS = "−"
MOST_DECIMALS = 6
SMALL = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905


def fixed(value: float, decimals: int = 2) -> str:
    """Format a number to these decimals, or with a power of ten if it is very large or needs too many."""
    if decimals > MOST_DECIMALS or abs(value) >= 1e12:
        return _scientific(value, decimals)
    text = f"{abs(value):,.{decimals}f}"
    return MINUS + text if value < 0 and text.strip("0.,") else text


def _scientific(value: float, decimals: int) -> str:
    if not value:
        return "0"
    digits = min(12, max(1, decimals + math.floor(math.log10(abs(value))))) if decimals > MOST_DECIMALS else 3
    mantissa, exponent = f"{value:.{digits}e}".split("e")
    return f"{mantissa} × 10^{int(exponent)}^".replace("-", MINUS)


def bounded(value: float, decimals: int = 2) -> str:
    """Format a quantity that cannot exceed 1, and so has no leading zero. It is never rounded up to 1."""
    while decimals < MOST_DECIMALS and abs(value) < 1 and round(abs(value), decimals) == 1:
        decimals += 1
    return fixed(value, decimals).replace("0.", ".", 1)


def decimals_for(spread: float | None) -> int:
    """Return enough decimals to show two significant digits of an uncertainty."""
    return max(0, 1 - math.floor(math.log10(spread))) if spread else 2


def half_width(ci: Interval | None) -> float | None:
    """Return half the width of an interval, if there is one."""
    return (ci[1] - ci[0]) / 2 if ci else None


def degrees(value: float) -> str:
    """Format degrees of freedom, with decimals only if they are not whole."""
    return f"{value:.0f}" if abs(value - round(value)) < 0.001 else f"{value:.{2 if value < 100 else 1}f}"


def significant(value: float, digits: int = 5) -> str:
    """Format a number whose uncertainty is not known."""
    return plain(float(f"{value:.{digits}g}"))


def plain(value: float) -> str:
    """Format a number that a person chose, such as alpha."""
    return f"{value:.12g}".replace("-", MINUS)


def chosen(value: float) -> str:
    """Format as `plain` does, but with a power of ten for a very large or small number."""
    mantissa, _, exponent = plain(value).partition("e")
    return f"{mantissa} × 10^{exponent.replace('+', '').replace(MINUS + '0', MINUS)}^" if exponent else mantissa


def day(stamp: str) -> str:
    """Format an ISO date or time, as in "3 March 2024"."""
    year, month, number = map(int, stamp[:10].split("-"))
    return f"{number} {MONTHS[month - 1]} {year}"


def p_value(p: float, alpha: float) -> str:
    """Format p with its sign, as in "= .012". It is never rounded on to or across alpha."""
    if p < 0.001 <= alpha:
        return "< .001"
    if p > 0.999:
        return "> .999"
    if p < alpha < 0.001:
        return f"< {plain(alpha).removeprefix('0')}"
    decimals = next((d for d in range(3, 17) if (round(p, d) < alpha) == (p < alpha) and round(p, d) != alpha), 3)
    return f"= {p:.{decimals}f}".replace("0.", ".", 1)


def bayes_factor(bf10: float) -> str:
    """Format a Bayes factor, in whichever direction makes it at least 1."""
    name, value = ("BF~10~", bf10) if bf10 >= 1 else ("BF~01~", 1 / max(bf10, 1e-300))
    return f"{name} > 1,000" if value > 1000 else f"{name} = {fixed(value, 2 if value < 100 else 0)}"


def counted(count: int, noun: str) -> str:
    """Format a count with its noun, as in "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def spelt(count: int, noun: str = "") -> str:
    """Spell out a small count of things other than data."""
    word = SMALL[count] if count < len(SMALL) else f"{count:,}"
    return f"{word} {noun}{'' if count == 1 else 's'}" if noun else word


def places_for(ci: Interval) -> int:
    """Choose a score's decimals: two digits of its uncertainty, and no limit that looks like zero without being it."""
    decimals = decimals_for(half_width(ci)) if ci[1] - ci[0] > 1e-12 * abs(ci[1]) else 3
    nearest = min(map(abs, ci))
    return next((more for more in range(decimals, decimals + 3) if round(nearest, more)), decimals)


def span(ci: Interval, decimals: int) -> str:
    """Format an interval in square brackets."""
    return f"\\[{fixed(ci[0], decimals)}, {fixed(ci[1], decimals)}\\]"


def with_interval(value: float, ci: Interval, decimals: int | None = None) -> str:
    """Format a value with its 95% interval."""
    decimals = places_for(ci) if decimals is None else decimals
    return f"{fixed(value, decimals)}, 95% CI {span(ci, decimals)}"
