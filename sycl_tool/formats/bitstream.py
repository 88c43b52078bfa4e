"""Reads LLVM's bitstream container: nested blocks of numeric records."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from sycl_tool.errors import FormatError

MAGIC = b"BC\xc0\xde"
_END_BLOCK, _ENTER_BLOCK, _DEFINE_ABBREVIATION, _PLAIN_RECORD = range(4)
_LITERAL, _FIXED, _VBR, _ARRAY, _CHAR6, _BLOB = range(6)
_BLOCK_INFO = 0
# Bytes that hold any 64-bit value in chunks of six bits.
_LONGEST_VBR = 11
_Abbreviation = list[tuple[int, int]]


class Record(NamedTuple):
    code: int
    values: list[int]
    # The bit at which each value starts.
    positions: list[int]
    blob: bytes


class Block(NamedTuple):
    id: int
    width: int
    start: int
    end: int


def length(data: bytes, start: int) -> int:
    """Returns the size of the bitcode file at `start`, when others may follow it."""
    end = start + len(MAGIC)
    while end + 8 <= len(data) and data[end] & 3 == _ENTER_BLOCK:
        end += 8 + 4 * struct.unpack_from("<I", data, end + 4)[0]
    if end > len(data) or end == start + len(MAGIC):
        raise FormatError("its device bitcode is cut short")
    return end - start


class Stream:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._shared: dict[int, list[_Abbreviation]] = {}
        # Read only when a block that it serves is: it is half of the work for a small module.
        self._unread_info: Block | None = None

    def top_blocks(self) -> list[Block]:
        whole = Block(-1, 2, 32, 8 * length(self._data, 0))
        return [entry for entry in self.entries(whole) if isinstance(entry, Block)]

    def entries(self, block: Block) -> Iterator[Record | Block]:
        """Yields a block's records and sub-blocks.

        A sub-block's contents are not read until they are asked for.
        """
        if (info := self._unread_info) and info.start <= block.start < info.end:
            self._unread_info = None
            for _ in self.entries(info):
                pass
        cursor = _Cursor(self._data, block.start, block.end)
        abbreviations = list(self._shared.get(block.id, []))
        while cursor.bit < block.end and (kind := cursor.fixed(block.width)) != _END_BLOCK:
            if kind == _ENTER_BLOCK:
                inner = cursor.skip_block()
                if inner.id == _BLOCK_INFO and block.id != _BLOCK_INFO:
                    self._unread_info = inner._replace(end=block.end)
                yield inner
            elif kind == _DEFINE_ABBREVIATION:
                abbreviations.append(cursor.abbreviation())
            elif kind == _PLAIN_RECORD:
                record = cursor.plain_record()
                if block.id == _BLOCK_INFO and record.code == 1 and record.values:
                    # The abbreviations that follow are for every block of this kind.
                    abbreviations = self._shared.setdefault(record.values[0], [])
                yield record
            elif kind - 4 < len(abbreviations):
                yield cursor.record(abbreviations[kind - 4])
            else:
                raise corrupt()

    def records(self, block: Block) -> Iterator[Record]:
        return (entry for entry in self.entries(block) if isinstance(entry, Record))


def corrupt() -> FormatError:
    return FormatError("its device bitcode is corrupt")


class _Cursor:
    def __init__(self, data: bytes, bit: int, end: int) -> None:
        self._data = data
        self._end = end
        self.bit = bit

    def fixed(self, width: int) -> int:
        bit = self.bit
        self.bit += width
        if self.bit > self._end or width > 64:
            raise corrupt()
        window = int.from_bytes(self._data[bit >> 3 : (self.bit + 7) >> 3], "little")
        return (window >> (bit & 7)) & ((1 << width) - 1)

    def vbr(self, width: int) -> int:
        more = 1 << (width - 1)
        value = 0
        for shift in range(0, 128, width - 1):
            chunk = self.fixed(width)
            value |= (chunk & (more - 1)) << shift
            if not chunk & more:
                return value
        raise corrupt()

    def _count(self) -> int:
        count = self.vbr(6)
        if count > self._end - self.bit:
            raise corrupt()
        return count

    def _skip(self, bits: int) -> None:
        self.bit += bits + -(self.bit + bits) % 32
        if self.bit > self._end:
            raise corrupt()

    def skip_block(self) -> Block:
        block_id, width = self.vbr(8), self.vbr(4)
        self._skip(0)
        size = 32 * self.fixed(32)
        start = self.bit
        self._skip(size)
        return Block(block_id, width, start, self.bit)

    def abbreviation(self) -> _Abbreviation:
        operands = []
        for _ in range(self.vbr(5)):
            if self.fixed(1):
                operands.append((_LITERAL, self.vbr(8)))
                continue
            kind = self.fixed(3)
            width = self.vbr(5) if kind in (_FIXED, _VBR) else 6
            if not _FIXED <= kind <= _BLOB or width > 64 or (kind, width) == (_VBR, 1):
                raise corrupt()
            operands.append((kind, width) if width else (_LITERAL, 0))
        return operands

    def plain_record(self) -> Record:
        record = Record(self.vbr(6), [], [], b"")
        # Most of a link's own time goes here, so `vbr` is spelled out.
        count, data, bit = self._count(), self._data, self.bit
        for _ in range(count):
            record.positions.append(bit)
            bits = int.from_bytes(data[bit >> 3 : (bit >> 3) + _LONGEST_VBR], "little") >> (bit & 7)
            value, shift = bits & 31, 5
            while bits & 32:
                bits >>= 6
                value |= (bits & 31) << shift
                shift += 5
            bit += shift // 5 * 6
            record.values.append(value)
        self.bit = bit
        if bit > self._end:
            raise corrupt()
        return record

    def record(self, abbreviation: _Abbreviation) -> Record:
        record = Record(0, [], [], b"")
        blob = b""
        for index, (kind, width) in enumerate(abbreviation):
            if kind == _ARRAY:
                if index + 2 != len(abbreviation) or abbreviation[-1][0] == _LITERAL:
                    raise corrupt()
                for _ in range(self._count()):
                    self._scalar(record, *abbreviation[-1])
                break
            if kind == _BLOB:
                size = self._count()
                self._skip(0)
                blob = self._data[self.bit >> 3 : (self.bit >> 3) + size]
                self._skip(8 * size)
            else:
                self._scalar(record, kind, width)
        if not record.values:
            raise corrupt()
        return Record(record.values[0], record.values[1:], record.positions[1:], blob)

    def _scalar(self, record: Record, kind: int, width: int) -> None:
        record.positions.append(self.bit)
        if kind == _LITERAL:
            record.values.append(width)
        else:
            record.values.append(self.vbr(width) if kind == _VBR else self.fixed(width))
