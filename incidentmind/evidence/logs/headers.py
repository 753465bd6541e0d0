"""The header of a plain line: time, level, pid, thread, logger and request context, in whatever order."""

from incidentmind.evidence.logs.entry import Entry, compiled
from incidentmind.evidence.logs.levels import LEVEL_WORDS
from incidentmind.evidence.logs.stamps import STAMP
from incidentmind.model.evidence import Level

MAX_TOKENS_BEFORE_LEVEL = 10
MAX_TOKENS_AFTER_LEVEL = 10

_BRACKET = r"\[(?:[^\[\]]{1,300}+|\[[^\[\]]{0,100}+\]){0,9}+\]"
_TOKEN = rf"[ \t]*+(?:{_BRACKET}|[^\s|:\[]++[:|]?|[|:])"
# Each ends before its last space, so that a stack trace keeps its indentation when every line of it has a header.
_CONTEXT = (
    rf"[ \t]*+(?:(?!\[Errno|\[[A-Z]++-\d{{5}}){_BRACKET}:?(?=[\s\[]|$)|(?:-{{1,3}}|[|:]|\d++#\d++:(?: \*\d++)?|\d++ ---"
    r"|\([\w -]{1,60}+\)(?= \[| -|:)|[\w.$/<>:-]++(?= ++[-|:] )|[\w/-]++(?:(?:\.|::)[\w$-]++)++(?::\d++)?"
    r"(?<!Error)(?<!Exception)(?::|(?=\t| \[)))(?=\s|$))"
)
_DETAILS = frozenset({"DETAIL:", "HINT:", "STATEMENT:", "CONTEXT:", "QUERY:", "LOCATION:"})


def read_header(entry: Entry) -> None:
    """Move the header's time and level to the entry, and leave the message."""
    text = entry.message
    token_at, stamp_at = compiled(_TOKEN).match, compiled(rf"[ \t]?\[?({STAMP}(?: \d{{4}}(?=\]))?)").match
    position = message_start = plain_words = 0
    previous, has_stamp = "", False
    for _ in range(MAX_TOKENS_BEFORE_LEVEL):
        if not plain_words and (stamp := stamp_at(text, position)):
            entry.stamp = entry.stamp if entry.stamp and ":" in stamp[1][:3] else stamp[1]
            entry.stamps += 1
            has_stamp = True
            if "[" not in stamp[0]:
                position = message_start = stamp.end()
                continue
        if _is_indented(text, position, message_start) or not (match := token_at(text, position)):
            break
        token, position = match[0].lstrip(), match.end()
        if token in _DETAILS and has_stamp:
            entry.message = "\t" + text[match.start() :]
            return
        if level := _level_of(token, text[position : position + 2], plain_words, has_stamp):
            entry.level = level
            entry.message = _after_level(entry, text[position:], token, follows_pid=has_stamp and previous.isdigit())
            entry.brackets = text.count("[", 0, len(text) - len(entry.message))
            return
        if token[0] == "[" and has_stamp and match.start() == message_start:
            message_start = position
        plain_words += token.rstrip(":").isalpha()
        if plain_words > has_stamp:
            break
        previous = token
    entry.message = text[message_start:].removeprefix(" ") if message_start else text


def _is_indented(text: str, position: int, message_start: int) -> bool:
    """A deep indent begins a line of a stack trace. A shallow one may only pad a level."""
    return position == message_start and text.startswith(("   ", " \t") if position else ("  ", "\t"), position)


def _level_of(token: str, following: str, plain_words: int, has_stamp: bool) -> Level | None:
    if token[0] == "[":
        inside = token[1:-1].strip().lower()
        if level := LEVEL_WORDS.get(inside.rpartition(":")[2]) or (Level.INFO if inside == "system" else None):
            return level
        words = compiled(r"\b[A-Z]{3,8}\b").findall(token) if has_stamp else ()
        return next((LEVEL_WORDS[word.lower()] for word in words if word.lower() in LEVEL_WORDS), None)
    word = token.rstrip(":|")
    if word.isupper() or (word := word.rpartition(".")[2]).isupper():
        return LEVEL_WORDS.get(word.lower())
    # In lower case it is a level only where set apart, and `Error:` and `panic:` begin a crash instead.
    is_set_apart = token[-1] in ":|" or following.startswith(("\t", "  ", " -", " |", " ["))
    if is_set_apart and not plain_words and token not in ("Error:", "panic:"):
        return LEVEL_WORDS.get(token.rstrip(":|").lower())
    return None


def _after_level(entry: Entry, text: str, token: str, *, follows_pid: bool) -> str:
    position = 0
    if token.endswith(":") and (logger := compiled(r"[\w.-]++:(?!//)| [\w.]++\[\d++\]\s*+$").match(text)):
        return text[logger.end() :]  # Python's default format, or .NET's, whose message is on the next line
    if (
        follows_pid
        and (logger := compiled(r" (?:\w++(?:\.[\w-]++)++|\w++(?= \[| Traceback|  | ?$))(?!\S)").match(text))
    ) or (logger := compiled(r" -- [\w-]*+:| ++[\w/-]++\.\w{2,4}:\d++(?= )").match(text) if ":" in text else None):
        position = logger.end()
    for _ in range(MAX_TOKENS_AFTER_LEVEL):
        if match := compiled(rf"[ \t]*+\[?({STAMP})\]?").match(text, position) if entry.stamp is None else None:
            entry.stamp = match[1]
        elif not (match := compiled(_CONTEXT).match(text, position)):
            break
        if not follows_pid and not text[match.end() :].strip():
            break
        position = match.end()
    return text[position:].removeprefix(" ")
