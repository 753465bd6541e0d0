"""Telling state from a log by how it begins."""

import re

SNIFF_BYTES = 4096
MAX_TITLE_LINES = 5

TABLE_HEADER = (
    r"(?:NAMESPACE[ \t]++)?(?:NAME|LAST SEEN)"
    r"(?=.{0,400}\b(?:AGE|STATUS|OBJECT|READY|CPU\(cores\)))"
    r"(?:[ \t]++[A-Z][A-Z()%/_-]*+(?:cores\)|bytes\))?){1,40}+[ \t]*+$"
)
UNIT_HEADER = (
    r"(?:Status:[ \t]++)?(?:\S{1,3} )?"
    r"(?P<unit>[\w@:.\\-]{1,256}\.(?:service|socket|mount|timer|target|scope|path|swap))"
)
UNIT_ROW = rf"{UNIT_HEADER} ++(?:loaded|not-found|masked) ++(?P<active>[a-z]++) ++(?P<sub>[a-z-]++)"

_STARTS = (
    TABLE_HEADER,
    UNIT_ROW,
    rf"{UNIT_HEADER}(?: - .*+)?\nLoaded: ",
    r"UNIT ++LOAD ++ACTIVE ",
    r"Name:[ \t]++\S++\s++(?:Namespace|Roles|Labels|IsDefaultClass):",
)
_ASIDE = r"\b(?:kubectl|systemctl|oc|k) |^No resources found|^Error from server"
_LOGGED = r"\d\d:\d\d:\d\d|^[{\[]|\b(?:INFO|WARN|WARNING|ERROR|DEBUG)\b|level="


def looks_like_state(head: bytes) -> bool:
    """Whether this begins as `kubectl` or `systemctl` output does, past prompts and a short title."""
    text = head[:SNIFF_BYTES].decode("utf-8-sig", errors="replace")
    if not any(cue in text for cue in ("NAME", "Name:", "LAST SEEN", "Loaded:", "LOAD", " loaded ")):
        return False
    lines = [line.strip() for line in re.sub(r"\x1b\[[\d;]*+m", "", text).splitlines() if line.strip()]
    titles = 0
    for number, line in enumerate(lines):
        if any(re.match(start, "\n".join(lines[number : number + 2]), re.MULTILINE) for start in _STARTS):
            return True
        if re.search(_LOGGED, line) and not re.search(rf"[$#] (?:sudo )?(?:{_ASIDE})", line):
            return False
        titles += not re.search(_ASIDE, line)
        if titles > MAX_TITLE_LINES:
            return False
    return False
