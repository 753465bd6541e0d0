"""A file's text, in the encodings that a spreadsheet saves."""

import re

from bs4 import UnicodeDammit

from incidentmind.errors import InputError
from incidentmind.evidence.documents import quoted
from incidentmind.evidence.redaction import redact
from incidentmind.evidence.sources import MB, Source

MAX_FILE_BYTES = 2048 * MB
EXCELS_DEFAULT = "windows-1252"


def text_in(source: Source, warnings: list[str]) -> str:
    decoded = UnicodeDammit(source.raw(MAX_FILE_BYTES), ["utf-8"], user_encodings=[EXCELS_DEFAULT])
    text = decoded.unicode_markup or ""
    if "\0" in text or decoded.contains_replacement_characters:
        raise InputError(f"{source.name}: this is binary data, not text.", 'Save it as UTF-8, or "CSV UTF-8".')
    if decoded.original_encoding == EXCELS_DEFAULT:
        # A mangled word would be kept for good, so one is shown.
        word = next((word for word in re.split(r'[\s,;"]', redact(text)) if not word.isascii()), "")
        warnings.append(
            f"{source.name}: not UTF-8, so read as Windows-1252, which gives {quoted(word)}."
            ' If that is wrong, save it as "CSV UTF-8".'
        )
    return text
