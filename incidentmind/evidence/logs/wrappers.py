"""What container runtimes, kubectl, compose and syslog put in front of a program's own line."""

from incidentmind.evidence.logs.entry import Entry, compiled
from incidentmind.evidence.logs.levels import LEVEL_WORDS, SYSLOG, level_on

SEVERITIES = 8  # a syslog priority is its facility times this, plus its severity

_ISO = r"\d{4}-\d\d-\d\dT[\d:.]{8,20}+(?:Z|[+-][\d:]{4,5})"
_KUBECTL = r"\[pod/([^/\s]++)/([^\]\s]++)\] ?"
_COMPOSE = r"([A-Za-z][\w.-]*+) ++\|(?: |$)"
_CRI = rf"({_ISO}) (stdout|stderr) ([FP])(?: |$)"
_SYSLOG_5424 = r'<(\d{1,3})>1 (\S++) (\S++) (\S++) \S++ \S++ (?:-|(?:\[(?:[^\]"]|"(?:[^"\\]|\\.)*+")*+\])++) ?\ufeff?'
_SYSLOG_3164 = (
    rf"(?:<(\d{{1,3}})>)?([A-Z][a-z]{{2}} [ \d]?\d \d\d:\d\d:\d\d(?:\.\d++)?|{_ISO}) "
    r"(?:([\w.-]++) )?([\w./@()-]++)(\[\d++\])?:(?: |$)"
)
_GENERATED = "[b-df-hj-np-tv-xz2-9]"  # Kubernetes leaves vowels out of the names that it makes up
_POD_SUFFIX = rf"(?:-[a-z0-9]{{8,10}}(?<![a-z]{{8}})-[a-z0-9]{{5}}|(?:-{_GENERATED}{{6,10}})?-{_GENERATED}{{5}}|-\d+)$"


def unwrap(entry: Entry) -> None:
    """Take off each wrapper that the line has, outermost first."""
    _kubectl(entry)
    _compose(entry)
    _cri(entry)
    _syslog(entry)


def _kubectl(entry: Entry) -> None:
    if entry.message.startswith("[pod/") and (match := compiled(_KUBECTL).match(entry.message)):
        entry.service = compiled(_POD_SUFFIX).sub("", match[1][:253])
        entry.writer += match.groups()
        entry.message = entry.message[match.end() :]


def _compose(entry: Entry) -> None:
    match = compiled(_COMPOSE).match(entry.message) if " |" in entry.message else None
    if match and match[1].lower() not in LEVEL_WORDS:
        stem = match[1].rstrip("0123456789")
        entry.service = stem[:-1] if stem != match[1] and stem.endswith(("-", "_")) else match[1]
        entry.writer += (match[1],)
        entry.message = entry.message[match.end() :]


def _cri(entry: Entry) -> None:
    if " std" in entry.message and (match := compiled(_CRI).match(entry.message)):
        entry.stamp = match[1]
        entry.writer += (match[2],)
        entry.is_piece = match[3] == "P"
        entry.message = entry.message[match.end() :]


def _syslog(entry: Entry) -> None:
    text = entry.message
    if text.startswith("<") and (match := compiled(_SYSLOG_5424).match(text)):
        priority, stamp, host, tag = match.groups()
    elif _may_be_syslog(text) and (match := compiled(_SYSLOG_3164).match(text)):
        priority, stamp, host, tag, pid = match.groups()
        if tag.lower() in LEVEL_WORDS or (host or "").lower() in LEVEL_WORDS or tag.endswith(("Error", "Exception")):
            return
        # Programs also begin their own lines with a time and a word or two, so ask for more.
        has_host = host and (
            not stamp[0].isdigit() or pid or tag == "kernel" or not (host.isalpha() or stamp[-1] == "Z")
        )
        if not (priority or has_host):
            return
    else:
        return
    if priority:
        entry.outer_level = level_on(SYSLOG, int(priority) % SEVERITIES)
    if tag != "-":
        entry.service = tag.rpartition("/")[2] if tag.startswith("/") else tag.partition("/")[0]
    entry.stamp = stamp
    entry.writer += (host or "", tag)
    entry.message = text[match.end() :].replace("#012", "\n").replace("#011", "\t")


def _may_be_syslog(text: str) -> bool:
    return text[:1] == "<" or text[3:4] == " " or (text[10:11] == "T" and ": " in text)
