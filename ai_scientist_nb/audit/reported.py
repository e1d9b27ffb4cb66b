"""Numbers and tests as papers report them, such as t(28) = 2.20, p = .036."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

DIGITS = r"(?:\d{1,3}(?:,\d{3}){1,5}(?!\d)(?:\.\d{1,20})?|\d{1,20}(?:[.·]\d{1,20})?|\.\d{1,20})"
POWER = r"(?:[eE][-+–]?\d{1,3}| ?[×x*·] ?10 ?(?:\^ ?\(?[-–]? ?\d{1,3}(?:(?<=\(-\d)\)|(?<=\(-\d\d)\))?|[-–] ?\d{1,3}))"
NUMBER = rf"(?:[-–+] ?)?{DIGITS}{POWER}?(?!\d)"
# Floating point must not push a value that lies exactly on a rounding boundary over it.
SLACK = 1 + 1e-9
SYMBOLS = {
    "t": "t",
    "F": "F",
    "rho": r"r ?_?\(?(?:s|ho)\)?(?= ?[(\[])|ρ",
    "r": "r",
    "chi2": r"(?:Δ ?)?(?:[χXxG]|[Cc]hi) ?\^?\(?2(?:(?<=\(2)\))?|[Cc]hi[- ]?squared?|H(?= ?\()",
    "Q": r"Q ?[-_]?\(?(?i:w(?:ithin)?|b(?:etween)?|t(?:otal)?|[me])(?:(?<=\(\w)\))?|Q",
    "z": "[zZ]",
}
SYMBOL = "|".join(f"(?P<{name}>{spelling})" for name, spelling in SYMBOLS.items())
SIGN = "(?:<=|>=|[=<>≤≥≈])"
DF = r"\d{1,3}(?:,\d{3}){1,3}(?![\d.])|\d{1,9}(?:\.\d{1,6})?"
COMMA_DECIMAL = rf"(?:[-–] ?)?\d{{1,6}},\d{{1,6}}{POWER}?(?![\d.]\d|\d)"
STATISTIC = re.compile(
    rf"(?<![^\W\d])(?:{SYMBOL}) ?"
    r"(?:_?[(\[] ?(?P<df>(?:df ?= ?)?\d[\d.,; ]{0,24}(?:[Nn] ?= ?[\d,]{1,12})?) ?[)\]]|(?P<low_df>\d[\d.,]{0,14}))? ?"
    rf"(?P<sign>{SIGN}) ?(?P<value>{COMMA_DECIMAL}|{NUMBER})"
)
P_VALUE = re.compile(
    r"(?<![^\W\d])(?<![η^_])(?<!_\()(?<!η )(?<!η2 )(?<!η\^2)(?:[pP](?:[- ]?values?|s|['’]s)?"
    r"(?P<label> ?_?\(?(?i:adj\w*|corr\w*|holm|bonf\w*|fdr|fwe|tukey|gg|hf|perm\w*)\.?\)?)?"
    rf" ?(?P<sign>{SIGN}) ?(?P<value>0,\d{{1,8}}{POWER}?|{NUMBER})|n\.? ?s\b\.?)"
)
LATER_DF = re.compile(rf"\b(?:df|d\.f\.) ?= ?((?:{DF})(?:, ?(?:{DF}))?)")
# What may stand between a statistic and its p-value: other quantities and intervals, but no new clause.
BETWEEN = re.compile(
    rf"(?:[,; ]|[^\s,;=<>]{{1,14}}(?: [^\s,;=<>]{{1,8}})? ?{SIGN} ?(?>{NUMBER})%?"
    rf"|\d\d% CI:? ?=? ?[\[(][^\])]{{3,50}}[\])]"
    r"|\(?(?:one|two)-(?:tailed|sided)\)?|[\w–-]{0,30} ?(?:adjusted|corrected)|exact|with|and|\(){0,24}+"
)
FARTHEST = 160
LOOKS_LIKE_A_TEST = re.compile(r"(?<!\w)(?:t ?\( ?\d[\d.]*|F ?\( ?\d[\d.]*, ?\d[\d.]*) ?\)")
SIGNS = {"≤": "<", "<=": "<", "≥": ">", ">=": ">", "≈": "="}


@dataclass(frozen=True)
class PrintedNumber:
    """A number as it was printed, which stands for every value that rounds to it."""

    text: str
    value: float
    step: float

    @classmethod
    def of(cls, text: str, decimal_comma: bool = False) -> "PrintedNumber":
        """Read a number, and its precision, from its printed form."""
        plain = text.replace("–", "-").replace(" ", "").replace(",", "." if decimal_comma else "")
        mantissa, *power = re.split(r"[eE]|[×x*·]10\^?\(?(?=[-\d])(?=.*[-^(]|(?<=[\^(]))", plain, maxsplit=1)
        mantissa, exponent = mantissa.replace("·", "."), min(300, int(power[0].rstrip(")"))) if power else 0
        return cls(text, float(f"{mantissa}e{exponent}"), 10.0 ** (exponent - len(mantissa.partition(".")[2])))

    @property
    def low(self) -> float:
        return self.value - SLACK * self.step / 2

    @property
    def high(self) -> float:
        return self.value + SLACK * self.step / 2

    def meets(self, low: float, high: float) -> bool:
        """Return whether any value from `low` to `high` rounds to this number."""
        return self.low <= high and low <= self.high


def whole(text: str) -> int:
    """Read a whole number, which may have commas in it."""
    return int(text.replace(",", ""))


@dataclass(frozen=True)
class Reported:
    """A test as printed. `p` is None for "ns". `before` and `after` are the text up to any neighbouring test."""

    text: str
    test: str
    df: tuple[float, ...]
    sign: str
    statistic: PrintedNumber
    p_sign: str
    p: PrintedNumber | None
    before: str = ""
    after: str = ""


def reported_tests(text: str) -> Iterator[Reported]:
    """Yield each test that has a statistic, degrees of freedom and a p-value."""
    statistics = STATISTIC.finditer(text)
    found = [each for each in statistics if each["df"] or each["low_df"] or not (each["r"] or each["rho"])]
    taken = 0
    for statistic, following in zip(found, [*found[1:], None], strict=False):
        limit = following.start() if following else len(text)
        p = P_VALUE.search(text, statistic.end(), min(limit, statistic.end() + FARTHEST))
        if p is None or not BETWEEN.fullmatch(between := text[statistic.end() : p.start()]):
            continue
        p = P_VALUE.match(text, p.start()) or p  # The search's limit may have cut its digits.
        test, later = next(name for name in SYMBOLS if statistic[name]), LATER_DF.search(between)
        commas = bool(p["value"] and p["value"].startswith("0,"))
        df = _degrees(test, statistic["df"] or statistic["low_df"] or (later[1] if later else ""), commas)
        if df is None:
            continue
        commas_too = commas or bool(re.search(r",(?:\d\d?|\d{4,})$", statistic["value"]))
        yield Reported(
            text[statistic.start() : p.end()],
            test,
            df,
            SIGNS.get(statistic["sign"], statistic["sign"]),
            PrintedNumber.of(statistic["value"], commas_too and "." not in statistic["value"]),
            SIGNS.get(p["sign"], p["sign"] or ">"),
            PrintedNumber.of(p["value"], commas) if p["value"] else None,
            text[taken : statistic.start()],
            text[p.end() : limit],
        )
        taken = p.end()


def _degrees(test: str, text: str, decimal_commas: bool) -> tuple[float, ...] | None:
    """None unless there are as many as the test needs."""
    text = re.sub(r"df ?= ?|[,;]? ?[Nn] ?=.*", "", text).strip(" ,.")
    if test == "z":
        return None if text else ()
    parts = re.split(r"; ?|, ", text) if re.search("; ?|, ", text) or test != "F" else text.split(",", 1)
    if decimal_commas:
        parts = [part.replace(",", ".") for part in parts]
    if len(parts) != 1 + (test == "F") or not all(re.fullmatch(DF, part.strip()) for part in parts):
        return None
    degrees = tuple(float(part.replace(",", "")) for part in parts)
    return degrees if all(degrees) else None
