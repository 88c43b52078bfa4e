"""Reads and writes LLVM's bitstream container: nested blocks of numeric records."""

import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sycl_tool.errors import FormatError

MAGIC = b"BC\xc0\xde"
_END_BLOCK, _ENTER_BLOCK, _DEFINE_ABBREVIATION, _PLAIN_RECORD, _FIRST_ABBREVIATION = range(5)
_LITERAL, _FIXED, _VBR, _ARRAY, _CHAR6, _BLOB = range(6)
_BLOCK_INFO = 0
TOP_WIDTH = 2
# Bytes that hold any 64-bit value in chunks of four bits or more.
_LONGEST_VBR = 12
_CHAR6_LETTERS = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"
_Abbreviation = list[tuple[int, int]]


class Record(NamedTuple):
    code: int
    values: list[int]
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
        whole = Block(-1, TOP_WIDTH, 32, 8 * length(self._data, 0))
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
            elif kind - _FIRST_ABBREVIATION < len(abbreviations):
                yield cursor.record(abbreviations[kind - _FIRST_ABBREVIATION])
            else:
                raise corrupt()

    def records(self, block: Block) -> Iterator[Record]:
        return (entry for entry in self.entries(block) if isinstance(entry, Record))

    def records_in(self, blocks: Iterable[Block], block_id: int) -> list[Record]:
        """Returns the records of those blocks that are of one kind."""
        found: list[Record] = []
        for block in blocks:
            if block.id == block_id:
                found += self.records(block)
        return found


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
        code = self.vbr(6)
        return Record(code, self._values(self._count(), _VBR, 6), b"")

    def record(self, abbreviation: _Abbreviation) -> Record:
        values: list[int] = []
        blob = b""
        for index, (kind, width) in enumerate(abbreviation):
            if kind == _LITERAL:
                values.append(width)
            elif kind == _ARRAY:
                if index + 2 != len(abbreviation) or abbreviation[-1][0] == _LITERAL:
                    raise corrupt()
                values += self._values(self._count(), *abbreviation[-1])
                break
            elif kind == _BLOB:
                size = self._count()
                self._skip(0)
                blob = self._data[self.bit >> 3 : (self.bit >> 3) + size]
                self._skip(8 * size)
            else:
                values += self._values(1, kind, width)
        if not values:
            raise corrupt()
        return Record(values[0], values[1:], blob)

    def _values(self, count: int, kind: int, width: int) -> list[int]:
        # Most of a link's own time goes here, so `fixed` and `vbr` are spelled out.
        data, bit, values = self._data, self.bit, []
        more = 1 << width - 1 if kind == _VBR else 0
        mask = (more or 1 << width) - 1
        for _ in range(count):
            bits = int.from_bytes(data[bit >> 3 : (bit >> 3) + _LONGEST_VBR], "little") >> (bit & 7)
            value, shift = bits & mask, 0
            bit += width
            while bits & more:
                bits >>= width
                shift += width - 1
                value |= (bits & mask) << shift
                bit += width
            values.append(value)
        self.bit = bit
        if bit > self._end:
            raise corrupt()
        return [_CHAR6_LETTERS[value] for value in values] if kind == _CHAR6 else values


class Writer:
    """Writes the contents of one block. Its records use no abbreviation."""

    def __init__(self, width: int) -> None:
        self._width = width
        self.data = bytearray()
        # The bits that do not yet fill a word.
        self._bits = self._size = 0

    def record(self, record: Record) -> None:
        self._fixed(_PLAIN_RECORD, self._width)
        for value in (record.code, len(record.values), *record.values):
            self._vbr(value, 6)

    def blob(self, code: int, blob: bytes) -> None:
        """Writes a record of bytes. It must be the block's first, as it brings an abbreviation."""
        self._fixed(_DEFINE_ABBREVIATION, self._width)
        self._vbr(2, 5)
        self._fixed(1, 1)
        self._vbr(code, 8)
        self._fixed(_BLOB << 1, 4)
        self._fixed(_FIRST_ABBREVIATION, self._width)
        self._vbr(len(blob), 6)
        self._align()
        self.data += blob + bytes(-len(blob) % 4)

    def block(self, block: Block, contents: bytes) -> None:
        self._fixed(_ENTER_BLOCK, self._width)
        self._vbr(block.id, 8)
        self._vbr(block.width, 4)
        self._align()
        self.data += struct.pack("<I", len(contents) // 4) + contents

    def ended(self) -> bytes:
        self._fixed(_END_BLOCK, self._width)
        self._align()
        return bytes(self.data)

    def _fixed(self, value: int, width: int) -> None:
        self._bits |= value << self._size
        self._size += width
        if self._size >= 32:
            self.data += struct.pack("<I", self._bits & 0xFFFFFFFF)
            self._bits >>= 32
            self._size -= 32

    def _vbr(self, value: int, width: int) -> None:
        more = 1 << width - 1
        while value >= more:
            self._fixed(value & more - 1 | more, width)
            value >>= width - 1
        self._fixed(value, width)

    def _align(self) -> None:
        self._fixed(0, -self._size % 32)
