import pytest

from core.tables.numbers import NotANumber, marks_in_file, parse_label, parse_number


def read(texts, separator=","):
    return [parse_number(text, marks_in_file(texts, separator)) for text in texts]


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (["0", "1e3", "\u22122.5", ".5"], [0, 1000, -2.5, 0.5]),
        (["1,234", "987.5"], [1234, 987.5]),
        (["1,234", "2,5"], [1.234, 2.5]),
        (["1.234,5", "1.234"], [1234.5, 1234]),
        (["1 234,5", "1'234"], [1234.5, 1234]),
        (["1.234"], [1.234]),
        (["\uff11\uff12\uff0e\uff15"], [12.5]),
    ],
)
def test_neighbours_settle_the_decimal_mark(texts, numbers):
    assert read(texts) == numbers


@pytest.mark.parametrize(("text", "separator"), [("1,234", ","), ("1.234", ";")])
def test_a_mark_that_nothing_settles_is_asked_about(text, separator):
    with pytest.raises(NotANumber, match=r"could be 1234 or 1\.234"):
        read([text], separator)


@pytest.mark.parametrize("text", ["inf", "1e999", "#DIV/0!", "1_0", "<5", "3-4", "1.2.3", "4 5"])
def test_other_text_is_not_a_number(text):
    with pytest.raises(NotANumber, match="is not a number"):
        read([text])


def test_labels_survive_a_spreadsheet():
    assert [parse_label(text) for text in ("01", "1.0", "1.10", "R1", "NA")] == ["1", "1", "1.10", "R1", ""]
