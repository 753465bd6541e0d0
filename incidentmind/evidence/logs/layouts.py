"""Logs whose records are not on lines that end in a line feed: JSON arrays, indented JSON, and old Mac text."""

import codecs
import json
from collections.abc import Iterator

from incidentmind.evidence.logs.entry import compiled
from incidentmind.evidence.sources import CHUNK_BYTES, SNIFF_BYTES, Source


def in_lines(source: Source, chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The source's chunks, with one record on each line."""
    start = source.head[:SNIFF_BYTES].decode("utf-8-sig", errors="replace").lstrip()
    if start.startswith(("{\n", "{\r")) or (start.startswith("[") and start[1:].lstrip().startswith("{")):
        return map(str.encode, _json_records(codecs.iterdecode(chunks, "utf-8-sig", errors="replace")))
    if b"\n" not in source.head and "\r" in start:
        return (chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") for chunk in chunks)
    return chunks


def _json_records(chunks: Iterator[str]) -> Iterator[str]:
    """Each object, on the line where it began if that is free. From the first that is not JSON, the text as it is."""
    decode, gap_at = json.JSONDecoder(strict=False).raw_decode, compiled(r"[\s,\[\]]*+").match
    text, is_line_taken = "", False
    for chunk in chunks:
        text, position, lines = text + chunk, 0, []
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
        yield "".join(lines)
        if len(text) > CHUNK_BYTES:
            break
    if text.strip("], \t\r\n"):
        yield "\n" * (is_line_taken and not text.startswith(("\n", "\r"))) + text
    yield from chunks
