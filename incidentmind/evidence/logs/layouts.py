"""Logs whose records are not on lines that end in a line feed: JSON arrays, indented JSON, and old Mac text."""

import json
from collections.abc import Iterator

from incidentmind.evidence.logs.entry import compiled
from incidentmind.evidence.sources import CHUNK_BYTES, SNIFF_BYTES, Source

_BOM = b"\xef\xbb\xbf"


def in_lines(source: Source, chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The source's chunks, with one record on each line."""
    start = source.head[:SNIFF_BYTES].removeprefix(_BOM).lstrip()
    if start.startswith((b"{\n", b"{\r")) or (start.startswith(b"[") and start[1:].lstrip().startswith(b"{")):
        return _json_records(chunks)
    if b"\n" not in source.head and b"\r" in start:
        return (chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") for chunk in chunks)
    return chunks


def _json_records(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Each object, on the line where it began if that is free. From the first that is not JSON, the text as it is."""
    decode, gap_at = json.JSONDecoder(strict=False).raw_decode, compiled(r"[\s,\[\]\xef\xbb\xbf]*+").match
    text, is_line_taken = "", False
    for chunk in chunks:
        text, position, lines = text + chunk.decode("latin-1"), 0, []
        while (gap := gap_at(text, position)) and text.startswith("{", gap.end()):
            try:
                _, position = decode(text, gap.end())
            except (ValueError, RecursionError):
                break
            record = text[gap.end() + 1 : position]
            lines += ["\n" * (gap[0].count("\n") or is_line_taken), "{", record.replace("\n", " ").lstrip()]
            lines.append("\n" * record.count("\n"))
            is_line_taken = "\n" not in record
        text = text[position:]
        yield "".join(lines).encode("latin-1")
        if len(text) > CHUNK_BYTES:
            break
    if text.strip("], \t\r\n"):
        yield ("\n" * (is_line_taken and not text.startswith(("\n", "\r"))) + text).encode("latin-1")
    yield from chunks
