"""Taking a memory out, and bringing it back."""

import csv
import io
import json
import stat

import pytest

from tests.conftest import INPUTS, ROOT

FROZEN = ROOT / "tests" / "frozen" / "export-1.jsonl"


@pytest.fixture
def exported(cli):
    cli.investigate("A", "--set", "replicas=4")
    cli.json("mark-failed", "A", "restart checkout", "--reason", "back in a minute")
    cli.json("mark-failed", "A", "flush the cache")
    cli.json("unlearn", "A", "flush the cache")
    cli.json("confirm", "A", "--cause", "Redis pool exhausted", "--fix", "raise the pool size", "--minutes", "9")
    cli.resolve("B", "raise the pool size")
    cli.json("insight", "add", "Never fail over checkout during a sale")
    cli.json("export", "--output", cli.folder / "memory.jsonl")
    return cli.folder / "memory.jsonl"


def answers(cli, *words):
    report = cli.investigate("NEXT", "--dry-run", *words)
    return {name: report[name] for name in ("memory", "hypotheses", "fixes", "skipped", "decision", "eta_minutes")}


def table(cli, *words):
    return list(csv.DictReader(io.StringIO(cli("export", "--format", "csv", *words).out)))


def test_an_export_gives_an_empty_home_the_same_answers_and_the_same_log(cli, exported):
    assert cli.json("import", exported, "--workspace", "new")["added"] == 2
    assert answers(cli)["decision"] == "recommend"
    assert answers(cli, "--workspace", "new") == answers(cli)
    assert sorted(cli("export", "--workspace", "new").out.splitlines()) == sorted(exported.read_text().splitlines())
    assert cli.json("import", exported, "--workspace", "new")["events"] == 0


def test_masking_again_on_the_way_in_changes_nothing_that_was_masked_before(cli):
    cli.json("investigate", "--logs", INPUTS / "secrets.log", "--logs", INPUTS / "logs")
    cli.json("investigate", "--alert", INPUTS / "alerts" / "alertmanager-webhook-with-secrets.json")
    before = cli("export").out
    cli.json("import", cli.write("memory.jsonl", before), "--workspace", "new")
    assert cli("export", "--workspace", "new").out == before


def test_a_secret_edited_into_an_export_is_masked(cli, exported):
    edited = cli.write("edited.jsonl", exported.read_text().replace("back in a minute", "password=hunter2secret"))
    cli.json("import", edited, "--workspace", "new")
    assert "hunter2secret" not in cli("export", "--workspace", "new").out


def test_an_export_restores_what_was_reset_and_what_was_unlearned_stays_so(cli, exported):
    before = answers(cli)
    for _ in range(2):
        cli.json("reset", "--prefix", "A", "--yes")
        assert cli.json("import", exported)["added"] == 1
        assert cli.json("import", exported)["events"] == 0
        assert answers(cli) == before


def test_a_reset_travels_with_the_export_and_a_dry_run_says_so(cli, exported):
    cli.json("import", exported, "--workspace", "copy")
    cli.json("reset", "--prefix", "A", "--yes")
    later = cli.write("later.jsonl", cli("export").out)
    assert cli.json("import", later, "--dry-run", "--workspace", "copy")["erased"] == ["A"]
    assert cli.json("list", "--workspace", "copy")["total"] == 2
    cli.json("import", later, "--workspace", "copy")
    assert not any(b"back in a minute" in path.read_bytes() for path in cli.home.iterdir())
    assert cli.json("import", exported, later, "--workspace", "both")["added"] == 1


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: text.rindex("\n", 0, -1)], "line 1: the export is cut short"),
        (lambda text: text[:-20], "not valid JSON"),
        (lambda text: text.replace('_export": 1', '_export": 2'), "Upgrade incidentmind"),
        (lambda text: text.replace('"clock":2,', '"clock":"soon",'), 'line 3: not a whole event: "clock"'),
    ],
)
def test_a_damaged_export_is_refused_whole(cli, exported, damage, message):
    ran = cli("import", cli.write("damaged.jsonl", damage(exported.read_text())), "--workspace", "new")
    assert (ran.code, message in ran.err, (cli.home / "new.db").exists()) == (2, True, False)


def test_an_event_from_a_newer_version_passes_through_whole(cli):
    event = {"id": "e1", "type": "paged", "author": "a", "time": "2026-01-01T00:00:00Z", "clock": 1, "via": "sms"}
    cli.json("import", cli.write("new.jsonl", json.dumps(event)))
    assert json.loads(cli("export").out.splitlines()[1]).items() >= event.items()


def test_the_frozen_export_opens_whole(cli):
    cli.json("import", FROZEN)
    assert sorted(cli("export").out.splitlines()) == sorted(FROZEN.read_text().splitlines())
    assert cli.json("list", "--status", "confirmed")["total"] == 3
    shown = cli.json("show", "INC-1")
    assert [(each["fix"], each["result"]) for each in shown["incident"]["outcomes"]] == [
        ("restart postgresql", "failed"),
        ("raise max_connections to 200", "worked"),
    ]
    assert shown["incident"]["signature"]["facts"]
    assert shown["report"]["hypotheses"]
    assert cli.json("insight", "list", "--type", "constraint")["total"] == 1
    # Ids made from content are a stored format too.
    assert cli.json("import", INPUTS / "history" / "incidents.csv")["events"] == 0


def test_a_file_is_private_may_be_packed_and_never_replaces_the_memory(cli, exported):
    assert stat.S_IMODE(exported.stat().st_mode) == 0o600
    cli.json("export", "--output", cli.folder / "table.csv.gz")
    assert cli.json("import", cli.folder / "table.csv.gz", "--workspace", "new")["confirmed"] == 2
    assert cli("export", "--output", cli.home / "default.db").code == 2
    assert cli("export", "--output", cli.folder / "no" / "such.jsonl").code == 2
    assert cli.json("export")["text"] == exported.read_text()


def test_an_empty_memory_exports_and_imports_through_a_pipe(cli):
    assert cli.spawn("import", "-", stdin=cli("export").out).out.startswith("Nothing new")


def test_the_table_comes_back_to_its_own_memory_as_nothing_new(cli, exported):
    assert cli.json("import", cli.write("table.csv", cli("export", "--format", "csv").out))["events"] == 0


@pytest.mark.parametrize("note", ["=1+cmd|' /C calc'!A0", "+SUM(A1)", "-2+3", "@SUM(1)", "'=already", "a;=1+1"])
def test_no_cell_becomes_a_formula_and_import_reads_the_text_back(cli, note):
    cli.json("import", cli.write("one.jsonl", json.dumps({"title": note, "cause": note, "failed_fixes": [note]})))
    written = cli("export", "--format", "csv").out
    assert not any(cell.startswith(tuple("=+-@")) for row in table(cli) for cell in row.values())
    cli.json("import", cli.write("table.csv", written), "--workspace", "new")
    [listed] = cli.json("list", "--workspace", "new")["incidents"]
    [failure] = cli.json("show", listed["id"], "--workspace", "new")["incident"]["outcomes"]
    assert (listed["title"], listed["cause"], failure["fix"]) == (note, note, note)


def test_an_export_is_utf8_whatever_the_locale(cli):
    cli.json("import", INPUTS / "history" / "incidents.csv")
    assert "café" in cli.spawn("export", env={"PYTHONIOENCODING": "ascii"}, encoding="utf-8").out


def test_an_event_whose_data_cannot_be_read_is_kept_with_a_warning(cli, exported):
    edited = cli.write("edited.jsonl", exported.read_text().replace('"result":"failed"', '"result":"partly"'))
    assert "cannot read the event (2 in all)" in cli("import", edited, "--workspace", "new").err
    assert cli("export", "--workspace", "new").out.count('"partly"') == edited.read_text().count('"partly"')
