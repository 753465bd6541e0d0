"""JSON documents, read within limits and with errors of one line."""

import json
import re
from itertools import accumulate
from typing import Any

from incidentmind.errors import InputError
from incidentmind.evidence.redaction import redact
from incidentmind.model.words import shorten

MAX_NESTING = 100
QUOTED_CHARS = 60

_STEPS = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))


def parse_json(text: str, name: str) -> Any:
    """The one JSON value in the text."""
    first, *others = parse_json_values(text, name)
    if others:
        raise InputError(f"{name}: holds {len(others) + 1} JSON values, where one is expected.")
    return first


def parse_json_values(text: str, name: str) -> list[Any]:
    """One or more JSON values in a row, as `jq` and JSON Lines write them."""
    if _is_too_deep(text):
        raise InputError(f"{name}: JSON is nested deeper than the limit of {MAX_NESTING} levels.")
    decoder = json.JSONDecoder(strict=False)  # webhook templates leave raw newlines in strings
    values: list[Any] = []
    position = _skip(text, 0)
    try:
        while position < len(text) or not values:
            value, end = decoder.raw_decode(text, position)
            values.append(value)
            position = _skip(text, end)
    except json.JSONDecodeError as error:
        is_cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        cause = "it ends too soon" if is_cut else error.msg[0].lower() + error.msg[1:].removesuffix(" at")
        raise InputError(
            f"{name}, line {error.lineno}, column {error.colno}: not valid JSON: {cause}.",
            "Check that all of it was copied." if is_cut else None,
        ) from error
    except ValueError as error:
        raise InputError(f"{name}: a number in the JSON has too many digits.") from error
    return values


def looks_like_json(text: str) -> bool:
    """Whether the text opens as a JSON object or list does. `[FIRING:2] ...` and `{job="api"} ...` do not."""
    opens_object = r"""\{\s*+(?:["'}]|$)"""
    opens_list = rf'(?:\[\s*+)++(?:{opens_object}|\]\s*+$|(?:"[^"]*+"|null)\s*+,|$)'
    return re.compile(f"{opens_object}|{opens_list}").match(text, _skip(text, 0)) is not None


def quoted(value: str, limit: int = QUOTED_CHARS) -> str:
    """A user's value, fit for an error message: masked, on one line, short and in quotes."""
    return f'"{shorten(redact(value), limit)}"'


def _skip(text: str, position: int) -> int:
    """Past the spaces, comment lines and Markdown fences that come with JSON copied from a chat or a runbook."""
    skipped = re.compile(r"(?:\s++|```\w*+|//[^\n]*+)++").match(text, position)
    return skipped.end() if skipped else position


def _is_too_deep(text: str) -> bool:
    unescaped = text.encode(errors="replace").replace(b"\\\\", b"").replace(b'\\"', b"")
    structure = unescaped.translate(None, _NOT_STRUCTURE).replace(b'""', b"")
    brackets = b"".join(structure.split(b'"')[::2])
    return any(map(MAX_NESTING.__lt__, accumulate(map(_STEPS.__getitem__, brackets))))
