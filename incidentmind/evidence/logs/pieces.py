"""Puts together a long line that a container runtime wrote in pieces, keeping the first piece's wrapper."""

from incidentmind.evidence.logs.entry import compiled

_CRI_TAG = rb"( std(?:out|err)) [FP](?: |$)"
_DOCKER_TEXT = rb'"log": ?"((?:[^"\\]++|\\.)*+)'


def extended(so_far: bytes, piece: bytes) -> bytes:
    first, following = (compiled(_DOCKER_TEXT).search(raw) for raw in (so_far, piece))
    if so_far.startswith(b"{") and first and following:
        return so_far[: first.end()] + following[1] + so_far[first.end() :]
    tag = compiled(_CRI_TAG).search(piece)
    return so_far.removesuffix(b"\r") + (piece[tag.end() :] if tag else piece)


def completed(raw: bytes) -> bytes:
    """The line, no longer marked as a piece."""
    if raw.startswith(b"{") and (text := compiled(_DOCKER_TEXT).search(raw)):
        return raw if text[1].endswith(b"\\n") else raw[: text.end()] + b"\\n" + raw[text.end() :]
    return compiled(_CRI_TAG).sub(rb"\1 F ", raw, count=1)
