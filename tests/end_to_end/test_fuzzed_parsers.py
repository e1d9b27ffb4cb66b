"""Whatever a parser of ours is given, it answers or refuses in words. For a longer run, set FUZZ_EXAMPLES."""

import contextlib
import os

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ai_scientist_nb.agents.cell_loop import Edit, apply_edits
from ai_scientist_nb.audit.check import audit
from ai_scientist_nb.audit.paper import PaperText
from ai_scientist_nb.documents.references import REFERENCE, escape_around_references, fill
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.stats.expressions import matching
from ai_scientist_nb.stats.formula import parse_formula
from ai_scientist_nb.writeup.reading.form import malformations
from ai_scientist_nb.writeup.reading.grounds import Grounds, PaperSentence

fuzzed = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 150)), derandomize=True, deadline=None)
FRAME = pd.DataFrame({"x": [1.0, -2.0, None, 0.0], "g": pd.Series(["a", "b", None, "a"], dtype="str")})
NUMBERS = st.sampled_from(["0", "1", "-1", "2.5", ".05", "0.000", "1e308", "1e-400", "1,000", "2,5", "9" * 400, "−3"])


def soup(words):
    return st.lists(st.sampled_from(words.split()) | st.just(" ") | st.text(max_size=2), max_size=14).map("".join)


def grown(leaves, *forms):
    """Text that is grammatical, which gets further into a parser than noise does."""

    def joined(parts):
        return st.builds(str.format, st.sampled_from(forms), parts, parts, parts)

    return st.recursive(st.sampled_from(leaves), joined, max_leaves=8)


TERMS = grown(["a", "b", "`c d`", "1", "0"], "{} + {}", "{}*{}", "{}:{}", "({} | {})", "({} || {}/{})", "factor({})")
FILTERS = grown(
    ["x", "g", "`x`", "'a'", "0", "-1", "1e308", "True", "None", "[]", "[1, 'a']", "9" * 400],
    *(f"({{}} {sign} {{}})" for sign in ("==", "<", "+", "*", "/", "//", "%", "**", "and", "or", "in", "not in")),
    *(f"{name}({{}})" for name in ("not ", "-", "missing", "abs", "log", "mean", "sd", "round", "sum", "median")),
    *("({} if {} else {})", "({} < {} < {})", "round({}, {})", "{}.a", "{}[{}]", "max({}, {})"),
)
REPORTS = st.builds(
    str.format,
    st.sampled_from(
        [
            "t({}) = {}, p = {}.",
            "F({}, {}) = {}, p < {}.",
            "r({}) = {}, p > {}.",
            "χ2({}, N = {}) = {}, p = {}.",
            "z = {}, p = {}, d = {}.",
            "b = {}, 95% CI [{}, {}].",
            "On a scale from 1 to 7, M = {}, SD = {}, n = {}.",
            "Of N = {} participants, {} ({}%) were excluded, leaving {}.",
        ]
    ),
    *[NUMBERS] * 4,
)
PROSE = soup(r"{{ }} {{H1.p}} {{H2}} @key [@key] [@x; @fig:a \( \) \[ \] $ ` ![ ]( ) 3 two <b> \ {#eq:a}")


@fuzzed
@given(soup("y ~ + * : ( ) | || / - ` a b 0 1 factor offset log") | TERMS.map("y ~ {}".format))
def test_a_formula_is_read_or_refused_and_what_is_read_can_be_read_again(text):
    try:
        formula = parse_formula(text)
    except BadInput:
        return
    assert parse_formula(formula.without_random()).terms == formula.terms


@fuzzed
@given(soup("x g ` ' \" ( ) [ ] , . == < and not in ** 1 lambda : __import__") | FILTERS)
def test_a_filter_picks_rows_or_is_refused_and_changes_nothing(text):
    frame = FRAME.copy()
    with contextlib.suppress(BadInput):
        picked = matching(text, frame)
        assert picked.dtype == bool and len(picked) == len(frame)
    assert frame.equals(FRAME)


@pytest.mark.parametrize("text", ["(" * 900 + "x" + ")" * 900, "-" * 3000 + "x", "x" + "+x" * 1900])
def test_deep_nesting_is_refused(text):
    assert matching("x" + " + x" * 100 + " > 0", FRAME).tolist() == [True, False, False, False]
    with pytest.raises(BadInput, match="limit of 150"):
        matching(f"({text}) > 0", FRAME)
    with pytest.raises(BadInput):
        parse_formula(f"y ~ {'factor(' * 240}x{')' * 240} + {text[:60]}")


@fuzzed
@given(PROSE)
def test_prose_that_passes_its_rules_can_be_filled(text):
    source = escape_around_references(text, ["key"])
    if not list(malformations(PaperSentence(text, "results"), Grounds([], {"H1.p": "p"}))):
        assert not REFERENCE.search(fill(source, {"H1.p": "p"}, "source"))


@fuzzed
@given(st.text("ab\n`", max_size=12), st.text("ab\n`", min_size=1, max_size=3), st.text(max_size=3))
def test_an_edit_changes_its_one_place_or_nothing(code, search, replacement):
    edited, problems = apply_edits(code, [Edit(search=search, replace=replacement)])
    places = [n for n in range(len(code)) if code.startswith(search, n)]
    if len(places) == 1:
        assert edited == code[: places[0]] + replacement + code[places[0] + len(search) :] and not problems
    else:
        assert edited == code and problems


@fuzzed
@given(st.lists(REPORTS | soup("t F r p ( ) = < , . 0 1 5 e - % CI [ ] N M"), max_size=3).map(" ".join))
def test_any_reported_statistics_can_be_audited(text):
    report = audit(PaperText(text))
    assert all(finding.message for finding in report.errors + report.doubts)
