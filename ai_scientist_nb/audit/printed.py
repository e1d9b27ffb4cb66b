"""A number as it was printed, which stands for every value that rounds to it."""

import re
from dataclasses import dataclass

DIGITS = r"(?:\d{1,3}(?:,\d{3}){1,5}(?!\d)(?:\.\d{1,20})?|\d{1,20}(?:[.·]\d{1,20})?|\.\d{1,20})"
POWER = r"(?:[eE][-+–]?\d{1,3}| ?[×x*·] ?10 ?(?:\^ ?\(?[-–]? ?\d{1,3}(?:(?<=\(-\d)\)|(?<=\(-\d\d)\))?|[-–] ?\d{1,3}))"
NUMBER = rf"(?:[-–+] ?)?{DIGITS}{POWER}?(?!\d)"
# Floating point must not push a value that lies exactly on a rounding boundary over it.
SLACK = 1 + 1e-9


@dataclass(frozen=True)
class PrintedNumber:
    text: str
    value: float
    step: float

    @classmethod
    def of(cls, text: str, decimal_comma: bool = False) -> "PrintedNumber":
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
        return self.low <= high and low <= self.high


def whole(text: str) -> int:
    return int(text.replace(",", ""))
