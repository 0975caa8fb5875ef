from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.tables.dates import looks_like_date, read_dates

DAY = date(2021, 6, 4)


@pytest.mark.parametrize(
    "text",
    [
        *("2021-06-04", "2021/6/4", "2021.06.04", "20210604", "2021-June-04", "04-Jun-2021", "4-Jun-21", "04JUN2021"),
        *("4 June 2021", "June 4, 2021", "Jun. 4th 2021", "Friday, 4th of June 2021", "44351", "44351.5"),
        *("2021-06-04 23:25:57.304-04:00", "2021-06-04T01:00:00Z", "2021-06-04 12:08:24-0500", "June 4, 2021 2:30 PM"),
    ],
)
def test_a_spelling_that_says_its_own_order(text):
    assert read_dates([text]) == ({text: DAY}, {})


def test_an_open_order_is_asked_for():
    dates, faults = read_dates(["04/06/2021", "05/05/2021"])
    assert dates == {"05/05/2021": date(2021, 5, 5)}
    assert "could be 6 April 2021 or 4 June 2021; say which with --dates dmy or --dates mdy" in faults["04/06/2021"]
    assert read_dates(["04/06/2021"], "dmy")[0] == {"04/06/2021": DAY}


@pytest.mark.parametrize(
    ("text", "other"), [("4/6/21", "13/6/21"), ("6/4/2021", "6/13/2021"), ("4.6.2021", "30.6.2021")]
)
def test_one_clear_date_settles_its_column(text, other):
    assert read_dates([text, other, "2020-01-02", "NA", ""])[0][text] == DAY


def test_a_column_that_mixes_orders_settles_nothing():
    dates, faults = read_dates(["13/6/2021", "6/14/2021", "4/6/2021"])
    assert (sorted(dates.values()), list(faults)) == ([date(2021, 6, 13), date(2021, 6, 14)], ["4/6/2021"])


def test_two_digits_between_dashes_may_begin_with_the_year():
    assert "21-06-04" in read_dates(["21-06-04"])[1]
    assert read_dates(["21-06-04"], "ymd")[0] == {"21-06-04": DAY}


@pytest.mark.parametrize("text", ["2021-02-30", "31/31/2021", "June 2021", "4-Jun", "155", "soon", "1-2-3-4", "2021"])
def test_what_is_no_date_is_refused(text):
    assert read_dates([text]) == ({}, {text: f'"{text}" is not a date'})


def test_numbers_do_not_look_like_dates():
    assert [looks_like_date(text) for text in ("44351", "20210604", "12.5", "4.6.2021")] == [False, False, False, True]


@settings(derandomize=True, max_examples=150)
@given(
    st.lists(st.dates(date(1969, 1, 1), date(2068, 12, 31)), min_size=1, max_size=5),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y", "%y-%m-%d", "%d-%m-%y", "%d %b %y", "%Y%m%d"]),
)
def test_a_date_is_read_rightly_or_asked_about(days, spelling):
    written = {day.strftime(spelling): day for day in days}
    dates, faults = read_dates(written)
    assert dates.items() <= written.items() and dates.keys() | faults.keys() == written.keys()
    assert all("could be" in fault for fault in faults.values())
