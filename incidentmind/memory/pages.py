"""Reads rows straight from the pages of a SQLite file, for when SQLite itself gives up at the first damage.

The layout is that of https://www.sqlite.org/fileformat.html.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress
from io import SEEK_END
from typing import BinaryIO

USUAL_PAGE_SIZE = 4096
PAGE_SIZES = [1 << power for power in range(9, 16)]
TABLE_LEAF = b"\x0d"
LEAF_HEADER = 8
WAL_HEADER = 32
FRAME_HEADER = 24
NUMBER_SIZES = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0)  # by serial type; the higher types are blobs and texts


class Pages:
    def __init__(self, file: BinaryIO, wal: bytes) -> None:
        self._file = file
        file.seek(16)
        stated = int.from_bytes(file.read(2))
        self._size = stated if stated in PAGE_SIZES else USUAL_PAGE_SIZE
        self._newer = _committed(wal, self._size)
        self._count = max([-(-file.seek(0, SEEK_END) // self._size), *self._newer])

    def rows(self) -> Iterator[tuple[int, list[bytes]]]:
        """The row id and the texts of each row of every table, whether or not its page can still be reached."""
        for number in range(2, self._count + 1):
            page = self._page(number)
            if not page.startswith(TABLE_LEAF):
                continue
            for cell in range(min(int.from_bytes(page[3:5]), self._size // 2)):
                with suppress(IndexError, struct.error):
                    yield self._row(page, *struct.unpack_from(">H", page, LEAF_HEADER + 2 * cell))

    def _page(self, number: int) -> bytes:
        self._file.seek((number - 1) * self._size)
        return self._newer.get(number) or self._file.read(self._size)

    def _row(self, page: bytes, at: int) -> tuple[int, list[bytes]]:
        length, at = _varint(page, at)
        row_id, at = _varint(page, at)
        here = self._share_on_leaf(length)
        record = bytearray(page[at : at + here])
        following, seen = int.from_bytes(page[at + here : at + here + 4]), set()
        while len(record) < length and 0 < following <= self._count and following not in seen:
            seen.add(following)
            overflow = self._page(following)
            following = int.from_bytes(overflow[:4])
            record += overflow[4:]
        return row_id, _texts(bytes(record[:length]))

    def _share_on_leaf(self, length: int) -> int:
        """How much of a record is on its own page. The rest is in a chain of overflow pages."""
        most, least = self._size - 35, (self._size - 12) * 32 // 255 - 23
        if length <= most:
            return length
        share = least + (length - least) % (self._size - 4)
        return share if share <= most else least


def _committed(wal: bytes, size: int) -> dict[int, bytes]:
    """The pages that finished transactions left in the write-ahead log."""
    pages: dict[int, bytes] = {}
    pending = {}
    for at in range(WAL_HEADER, len(wal) - FRAME_HEADER - size + 1, FRAME_HEADER + size):
        number, ends_transaction, salt = struct.unpack_from(">II8s", wal, at)
        if salt != wal[16:24]:  # left from before the log started over
            break
        pending[number] = wal[at + FRAME_HEADER : at + FRAME_HEADER + size]
        if ends_transaction:
            pages |= pending
            pending.clear()
    return pages


def _texts(record: bytes) -> list[bytes]:
    header_end, at = _varint(record, 0)
    start, texts = header_end, []
    while at < header_end:
        serial, at = _varint(record, at)
        is_number = serial < len(NUMBER_SIZES)
        end = start + (NUMBER_SIZES[serial] if is_number else (serial - len(NUMBER_SIZES)) // 2)
        if not is_number:
            texts.append(record[start:end])
        start = end
    return texts


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """The number, and where it ends."""
    value = 0
    for index in range(at, at + 8):
        value = value << 7 | data[index] & 0x7F
        if data[index] < 0x80:
            return value, index + 1
    return value << 8 | data[at + 8], at + 9
