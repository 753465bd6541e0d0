from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incidentmind.errors import InputError
from incidentmind.evidence.times import parse_time, parse_times

MOMENT = datetime(2026, 11, 17, 3, 10, tzinfo=UTC)


@pytest.mark.parametrize(
    "value",
    [
        "2026-11-17T03:10:00Z",
        "2026-11-17T04:10:00.000000000+01:00",
        " 2026-11-17 03:10 ",
        "2026-11-17 03:10:00,000",
        "2026-11-17 03:10:00 +0000 UTC",
        "2026-11-17 04:10:00 +0100 CET m=+12.5",
        "2026/11/17 03:10:00",
        "20261117031000",
        "17/11/2026 03:10",
        "11/17/26 3:10 AM",
        "17.11.2026 03:10:00",
        "17/Nov/2026:03:10:00 +0000",
        "Tue, 17 Nov 2026 03:10:00 GMT",
        "Nov 16, 2026 at 7:10 PM PST",
        "Tue Nov 17 2026 04:10:00 GMT+0100 (Central European Standard Time)",
        "2026-11-17 05:10 UTC+2",
        1794885000,
        "1794885000000",
        1794885000000000,
        1794885000000000000,
        "1.794885e9",
    ],
)
def test_every_spelling_gives_the_same_moment(value):
    assert parse_time(value) == MOMENT


@pytest.mark.parametrize(
    "value",
    [
        *("0001-01-01T00:00:00Z", "0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-14:00", "1970-01-01T00:00:00Z"),
        *("03:10", "Nov 17 03:10:00", "November 2026", "03/04/2026 03:10", "2026-11-17 03:10 IST", "2026-13-45"),
        *("", "soon", 0, 42, -1, 10**400, float("nan"), True, None, [], {}),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_no_time_or_would_be_a_guess_gives_none(value):
    assert parse_time(value) is None


def test_one_telling_date_settles_the_order_for_its_column():
    assert parse_times(["12/11/2026", "", "13/11/2026"])[:2] == [datetime(2026, 11, 12, tzinfo=UTC), None]
    assert parse_times(["12/11/2026", "12/13/2026"])[0] == datetime(2026, 12, 11, tzinfo=UTC)


@pytest.mark.parametrize("others", [[], ["13/04/2026", "04/13/2026"]])
def test_a_column_that_could_be_read_either_way_is_refused_by_value(others):
    with pytest.raises(InputError, match='row 0: "03/04/2026" could be day/month'):
        parse_times(["03/04/2026", *others], lambda index: f"row {index}")


def test_a_spreadsheets_count_of_days_is_a_time_in_a_column():
    assert parse_times(["46343.13194444"]) == [MOMENT]


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*"0123456789-/.:+ TZ,e", "2026", "Nov", "UTC", "PM", "99", "²"])).map("".join))
def test_any_text_is_a_time_in_utc_or_none(text):
    moment = parse_time(text)
    assert moment is None or moment.tzinfo is UTC
