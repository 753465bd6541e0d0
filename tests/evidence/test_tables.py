import math

import pytest

from incidentmind.errors import InputError
from incidentmind.evidence.tables import MAX_COLUMNS, parse_numbers, read_table


def place(index):
    return f"row {index}"


@pytest.mark.parametrize(
    "text",
    [
        "title,cause\nDown,disk\n",
        "sep=;\r\nTitle; Cause\r\nDown;disk\r\n",
        "Incidents, 2026\n\n TITLE \tcause\t\n\t\t\nDown\tdisk\t\n",
        "Export|\ntitle|cause\nDown|disk\ntitle|cause",
        '```csv\n"title", "cause"\r"Down", "disk"\r```',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    table = read_table(text, "a.csv", {"title"})
    title, cause = table.column("title"), table.column("root_cause", "cause")
    assert [(row.cells[title], row.cells[cause]) for row in table.rows()] == [("Down", "disk")]


def test_rows_keep_their_line_numbers_past_a_cell_of_several_lines():
    table = read_table('title,logs\na,"one\n\n""two"""\nb\n', "a.csv")
    assert list(table.rows()) == [(2, ["a", 'one\n\n"two"']), (5, ["b", ""])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("title,cause\na,b\na,b,c\n", "line 3: 3 cells under a header of 2"),
        ('title,cause\na,"b\nc,d\n', "line 2: .*never closed"),
        ("a," * (MAX_COLUMNS + 1), "limit of 50,000 columns"),
    ],
    ids=range(3),
)
def test_a_broken_table_is_named_by_line(text, message):
    with pytest.raises(InputError, match=message):
        list(read_table(text, "a.csv", {"title"}).rows())


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1.234", "0,5"], [1234, 0.5]),
        (["1,234", "1,234,567.5"], [1234, 1234567.5]),
        (["1 234,5", "\u22122"], [1234.5, -2]),
        (["41%", "42.5 %"], [41, 42.5]),
        (["950 ms", "1.2 s"], [950, 1200]),
        (["512 MiB", "1.5 GiB"], [512, 1536]),
        (["900 req/s", "1.2K req/s"], [900, 1200]),
    ],
)
def test_numbers_are_read_as_they_were_meant(cells, numbers):
    assert parse_numbers(cells, place) == pytest.approx(numbers)


def test_the_ways_to_write_no_value_are_gaps():
    assert all(map(math.isnan, parse_numbers(["", "N/A", "#DIV/0!", "null", "-"], place)))


@pytest.mark.parametrize(
    ("cells", "message"),
    [(["7", "1,234"], "fraction or thousands"), (["7", "lots"], "not a number"), (["7 MB", "7 ms"], "mixed units")],
)
def test_a_number_is_never_guessed(cells, message):
    with pytest.raises(InputError, match=f"row 1: .*{message}"):
        parse_numbers(cells, place)
