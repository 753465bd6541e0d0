import json
import sys

from incidentmind.errors import IncidentMindError

SCHEMA = 1


def report_failure(error: IncidentMindError, as_json: bool, code: str | None = None) -> int:
    """One line on standard error, and with --json, one object on standard output. Returns the exit code."""
    from incidentmind.evidence.redaction import redact

    message, hint = (" ".join(redact(text).split()) if text else None for text in (error.message, error.hint))
    print(f"error: {message}{f' {hint}' if hint else ''}", file=sys.stderr)
    if as_json:
        print(json.dumps({"schema": SCHEMA, "error": {"code": code or error.code, "message": message, "hint": hint}}))
    return error.exit_code
