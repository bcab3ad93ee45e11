"""Small pieces of a formula's text."""

import math
import re
from collections.abc import Collection, Iterable

_LOOSER_THAN_SUMS = "?<>=&|"


class Untranslatable(Exception):
    """The reference does something that a formula cannot say. The message names it."""


def bracketed(text: str, signs: str = " -^!") -> str:
    """In brackets, if it has one of `signs` outside any. By default it then binds as a name."""
    depth = 0
    for letter in text:
        depth += (letter in "([") - (letter in ")]")
        if depth == 0 and letter in signs:
            return f"({text})"
    return text


def number_text(value: float) -> str:
    if math.isnan(value):
        return "0 / 0"
    return str(int(value)) if abs(value) < 2**53 and value == int(value) else repr(float(value))


def plus(*terms: str) -> str:
    return " + ".join(bracketed(term, _LOOSER_THAN_SUMS) for term in terms if term != "0") or "0"


def minus(a: str, b: str) -> str:
    return a if b == "0" else f"{bracketed(a, _LOOSER_THAN_SUMS)} - {bracketed(b)}"


def times(*factors: str) -> str:
    if "0" in factors:
        return "0"
    return " * ".join(bracketed(factor) for factor in factors if factor != "1") or "1"


def where(conditions: Iterable[str], value: str, otherwise: str) -> str:
    condition = " && ".join(map(bracketed, conditions))
    return f"{condition} ? {bracketed(value)} : {bracketed(otherwise)}" if condition else value


def fresh_name(wanted: str, taken: Collection[str]) -> str:
    """Like `wanted`, and fit for a formula."""
    stem = re.sub(r"\W+", "_", wanted, flags=re.ASCII).strip("_")[-48:] or "x"
    if stem[0].isdigit() or stem in ("pi", "inf", "any", "for", "null"):
        stem = f"x_{stem}"
    name, number = stem, 1
    while name in taken:
        name = f"{stem}_{(number := number + 1)}"
    return name


def names_in(text: str) -> set[str]:
    return {*re.findall(r"\b[A-Za-z_]\w*", text)}
