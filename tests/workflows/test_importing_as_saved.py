"""Sheets, trackers' exports and postmortems, as people save and write them."""

import pytest

from tests.workflows.test_importing import CSV, incident, log_of, outcomes


def saved(cli, content):
    sheet = cli.folder / "sheet.csv"
    sheet.write_bytes(content)
    return sheet


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_a_sheet_reads_the_same_in_each_encoding_that_excel_saves(cli, encoding):
    assert log_of(cli, saved(cli, CSV.read_text().encode(encoding)), "excel") == log_of(cli, CSV, "clean")


def test_a_guessed_encoding_is_shown_for_checking(cli):
    assert 'Windows-1252, which gives "Café"' in cli("import", saved(cli, "title\nCafé down\n".encode("cp1252"))).err


def test_a_binary_file_is_refused(cli):
    ran = cli("import", saved(cli, b"PK\x03\x04\x14\x00\x06\x00"))
    assert (ran.code, "binary" in ran.err) == (2, True)


def test_a_row_of_totals_is_no_incident(cli):
    assert cli.json("import", cli.write("sheet.csv", "title,cause,minutes\nSlow,A lock,9\nTotal,,9\n"))["added"] == 1


@pytest.mark.parametrize(
    "text",
    [
        "Incident #,Incident,Sev,Root Cause,Resolution,Downtime (min),Duration (min)\nA-1,Slow,2,A lock,Kill it,90,9\n",
        "number,short_description,priority,cause,close_notes,TTR (hours)\nA-1,Slow,2,A lock,Kill it,1.5\n",
        "Issue key,Summary,Priority,Custom field (Root Cause),Mitigation,minutes\nA-1,Slow,2,A lock,Kill it,90\n",
    ],
)
def test_columns_as_teams_and_trackers_name_them(cli, text):
    cli.json("import", cli.write("sheet.csv", text))
    found = incident(cli, "A-1")
    [confirmed] = found["confirmations"]
    assert (found["title"], found["severity"]) == ("Slow", "2")
    assert (confirmed["cause"], confirmed["fixes"], confirmed["minutes"]) == ("A lock", ["Kill it"], 90)


def test_how_a_ticket_was_closed_is_no_fix(cli):
    cli.json(
        "import", cli.write("jira.csv", "id,title,cause,Resolution\nA,Slow,A lock,Done\nB,Slow,A lock,Won't Fix\n")
    )
    assert [outcomes(incident(cli, name)) for name in "AB"] == [[], []]


def test_two_sheets_that_count_from_one_do_not_join_unseen(cli):
    def both(column):
        sheets = (cli.write(f"{title}.csv", f"{column},title,cause\n1,{title},{title}\n") for title in ("Disk", "DNS"))
        return cli.json("import", *sheets, "--dry-run")

    assert both("#")["added"] == 2
    assert '"DNS" joins 1, which is "Disk"' in both("id")["warnings"][0]


@pytest.mark.parametrize(
    ("resolution", "failed", "worked"),
    [
        (
            "We first restarted redis, which did not help. We then rolled back cart.",
            "restarted redis",
            "rolled back cart",
        ),
        ("Restarting redis had no effect, so we rolled back cart.", "Restarting redis", "rolled back cart"),
        ("Restarted redis. That didn't work. Rolled back cart.", "Restarted redis", "Rolled back cart"),
        ("Rolled back cart after a restart did not help.", "a restart", "Rolled back cart"),
        ("We restarted redis but it made things worse.\n\nRolled back cart.", "restarted redis", "Rolled back cart"),
        ("1. Restart redis, which did not help\n2. Roll back cart", "Restart redis", "Roll back cart"),
        ("- [x] Roll back cart\n- [ ] Rewrite the client", None, "Roll back cart"),
    ],
)
def test_what_did_not_help_or_is_still_to_do_is_never_the_fix(cli, resolution, failed, worked):
    cli.json("import", cli.write("a.md", f"# INC-1 Cart down\n## Root cause\nA leak\n## Resolution\n{resolution}\n"))
    found = incident(cli, "INC-1")
    assert [each["fix"] for each in found["outcomes"] if each["result"] == "failed"] == [failed] * bool(failed)
    assert found["confirmations"][0]["fixes"] == [worked]


def test_a_postmortems_header_as_people_write_it(cli):
    header = (
        "# Postmortem: Cart down (INC-7)\n\n**Services affected:** cart, web\n**Duration:** 47 min (14:02 - 14:49)\n"
    )
    cli.json("import", cli.write("a.md", f"{header}\n## Root cause\nA leak\n"))
    found = incident(cli, "INC-7")
    assert (found["title"], found["service"], found["confirmations"][0]["minutes"]) == ("Cart down", "cart", 47)
