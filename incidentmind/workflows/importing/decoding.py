"""A file's text, in the encodings that a spreadsheet saves. A mangled word would be kept for good, so it is strict."""

import codecs
import re
from contextlib import suppress
from dataclasses import replace
from typing import BinaryIO, cast

from incidentmind.errors import InputError
from incidentmind.evidence.documents import quoted
from incidentmind.evidence.redaction import redact
from incidentmind.evidence.sources import MB, Source

MAX_FILE_BYTES = 2048 * MB
SHEETS = (".csv", ".tsv")
SAVE_HINT = 'Save it as UTF-8, or "CSV UTF-8".'

# Read as Windows-1252, another code page or half-converted UTF-8 gives odd signs, or whole words of accents.
_LETTERS = "À-ÖØ-öø-üÿ"
_SIGNS = "\xa0£§©«®°±µ·»\xd7€…•™\u2013\u2014\u2018\u2019“”„"
_NOT_WESTERN = rf"[^\x00-\x7f{_LETTERS}{_SIGNS}]|[{_LETTERS}]{{3}}|[ÂÃ][{_SIGNS}]|â€"


def text_in(source: Source, warnings: list[str]) -> str:
    try:
        content = _content(_recoded(source))
    except UnicodeError as error:
        raise InputError(f"{source.name}: not whole UTF-16 text.", SAVE_HINT) from error
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        text = content.decode("cp1252", errors="replace")
        if not source.name.lower().endswith(SHEETS) or re.search(_NOT_WESTERN, text):
            raise InputError(f"{source.name}, line {line}: not UTF-8 text.", SAVE_HINT) from error
    words = re.split(r'[ ,;\t"\r]', redact(text.split("\n")[line - 1]))
    sample = next((word for word in words if not word.isascii()), "")
    warnings.append(
        f"{source.name}: not UTF-8, so read as Windows-1252, which gives {quoted(sample)} on line {line}."
        ' If that is wrong, save it as "CSV UTF-8".'
    )
    return text


def _recoded(source: Source) -> Source:
    """Excel's "Unicode Text" and PowerShell's `>` write UTF-16, and say so in the first two bytes."""
    if source.rereadable and not source.name.lower().endswith(".gz"):
        with suppress(OSError), source.open() as file:  # reading it will name the fault
            if file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
                return replace(
                    source, open=lambda: codecs.EncodedFile(cast("BinaryIO", source.open()), "utf-8", "utf-16")
                )
    return source


def _content(source: Source) -> bytearray:
    content = bytearray()
    for chunk in source.chunks():
        content += chunk
        if len(content) > MAX_FILE_BYTES:
            raise InputError(f"{source.name}: larger than the limit of {MAX_FILE_BYTES // MB} MB.", "Split it.")
    return content
