from collections import Counter
from fractions import Fraction as F

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from breeding.lines.purdy import Cross, NotPurdy, parse


def shares(parent):
    if isinstance(parent, str):
        return Counter({parent: F(1)})
    return Counter({name: share / 2 for name, share in (shares(parent.female) + shares(parent.male)).items()})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A*3/B", {"A": F(7, 8), "B": F(1, 8)}),
        ("A/B*3", {"A": F(1, 8), "B": F(7, 8)}),
        ("B/3*A", {"A": F(7, 8), "B": F(1, 8)}),
        ("A/B/2/C", {"A": F(1, 4), "B": F(1, 4), "C": F(1, 2)}),
        ("A/B//C///D", {"A": F(1, 8), "B": F(1, 8), "C": F(1, 4), "D": F(1, 2)}),
        ("Abilene/21//2180", {"Abilene": F(1, 4), "21": F(1, 4), "2180": F(1, 2)}),
        ("C//2*A/B", {"A": F(3, 8), "B": F(3, 8), "C": F(1, 4)}),
        ("(A / B) / C", {"A": F(1, 4), "B": F(1, 4), "C": F(1, 2)}),
    ],
)
def test_shares(text, expected):
    assert shares(parse(text)) == expected


def test_the_female_is_on_the_left():
    assert parse("A*2/B") == Cross("A", Cross("A", "B"), backcross=True)
    assert parse("A/2*B") == Cross(Cross("A", "B"), "B", backcross=True)


@pytest.mark.parametrize(
    "text",
    [
        "A/B/C",
        "A//B//C",
        "A/3/B/3/C",
        "(A/B",
        "A+B/C",
        "A.2*B/C",
        "A/B (=C)",
        "A/",
        "A",
        "A*2/2*B",
        "A/B*2//C",
        "A/12/B",
    ],
)
def test_a_string_without_a_single_reading_is_refused(text):
    with pytest.raises(NotPurdy):
        parse(text)


crosses = st.recursive(st.sampled_from(["A", "B 1", "2180", "C-3"]), lambda sides: st.builds(Cross, sides, sides))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.builds(Cross, crosses, crosses).filter(lambda cross: str(cross).count("/") < 40))
def test_a_written_cross_reads_back(cross):
    assert parse(str(cross)) == cross


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("AB23/*() ", max_size=12))
def test_any_text_is_read_whole_or_refused(text):
    try:
        assert shares(parse(text)).total() == 1
    except NotPurdy as refusal:
        assert str(refusal)
