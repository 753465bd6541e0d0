"""Real processes that start at once, and ways to look at what a memory's file holds."""

import io
import json
import multiprocessing
import sqlite3
from contextlib import closing, redirect_stdout

from incidentmind.cli.app import run

# A fork has the program loaded already, so its time goes on the memory and not on starting.
FORK = multiprocessing.get_context("fork")
PATIENCE = 120


def succeed(*words):
    with redirect_stdout(io.StringIO()) as out:
        assert run([*map(str, words), "--json"]) == 0, out.getvalue()
    return json.loads(out.getvalue())


def query(path, sql):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(sql).fetchall()


def log_of(path):
    return [body for (body,) in query(path, "SELECT body FROM events ORDER BY seq")]


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        tables = connection.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
        rows = {name: connection.execute(f"SELECT * FROM {name}").fetchall() for (name,) in tables}
        return connection.execute("PRAGMA user_version").fetchone(), rows


def indexes(memory):
    """What the indexes say, less the row numbers, which follow the order of arrival."""
    questions = [
        "SELECT key, id, title, service, status, happened_at, firing, fault, cause, has_fix FROM incidents",
        "SELECT term, shelf, key FROM postings LEFT JOIN incidents USING (num)",
        "SELECT key, source, strength, was_right FROM forecasts LEFT JOIN incidents USING (num)",
        "SELECT owner, id, type, service, tags, text, detail, body FROM entries",
        "SELECT owner, entries.text FROM entry_words('pool') LEFT JOIN entries ON num = entry_words.rowid",
        *(f"SELECT * FROM {table}" for table in ("cause_terms", "terms", "pointers", "citations", "tombstones")),
    ]
    return [sorted(memory.database.rows(sql), key=repr) for sql in questions]


def files_holding(home, text):
    return [path.name for path in home.iterdir() if text.encode() in path.read_bytes()]


def history(prefix, incidents):
    """Past incidents as JSON Lines, for `import`."""
    row = {"title": "Redis pool exhausted", "cause": "A leak", "fix": "raise the pool", "failed_fixes": ["restart"]}
    return "".join(json.dumps(row | {"id": f"{prefix}{number}"}) + "\n" for number in range(incidents))
