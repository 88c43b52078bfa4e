"""Tells whether two LLVM modules hold the same code for a kernel.

Bitcode numbers types and values by module, so equal functions have unequal bytes. A fingerprint
keeps what does not depend on that: operations, literals, and the names and code of callees.
"""

import hashlib
import os

from sycl_tool.formats.bitcode import FUNCTION, Module
from sycl_tool.formats.bitstream import Block, Record, corrupt

_CONSTANTS, _BODY, _TYPES = 11, 12, 17
_VOID_TYPE = 2
_NOT_TYPES = (1, 19)
_SET_TYPE = 1
_LITERALS = (4, 5, 6, 8, 9, 22)
_BINARY, _RETURN, _COMPARE, _SELECT, _CALL, _ADDRESS, _STORE = 2, 10, 28, 29, 34, 43, 44
_NOT_INSTRUCTIONS = (1, 33, 35, 55, 60, 61, 62, 63, 64, 65)  # mostly debug information
_NO_RESULT = (_RETURN, 11, 12, 15, 36, _STORE, 45)
# Which operands are values, in the instructions that commonly take a literal.
_VALUES = {
    _BINARY: slice(2),
    _RETURN: slice(1),
    _COMPARE: slice(2),
    _SELECT: slice(2),
    _ADDRESS: slice(2, None),
    _STORE: slice(2),
}


class Fingerprints:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._types = [r for r in self._records_in(_TYPES) if r.code not in _NOT_TYPES]
        self._constants = [r for r in self._records_in(_CONSTANTS) if r.code != _SET_TYPE]
        with_body = (
            index
            for index, record in enumerate(module.records)
            if record.code == FUNCTION and not record.values[4]
        )
        self._bodies = dict(zip(with_body, self._blocks(_BODY), strict=False))

    def of(self, name: str) -> str:
        digest = hashlib.sha256()
        symbols = self._module.symbols
        queue = [index for index, symbol in enumerate(symbols) if symbol.name == name]
        try:
            for index in queue:
                digest.update(os.fsencode(symbols[index].name))
                if index in self._bodies:
                    shape, callees = self._read_body(index)
                    digest.update(repr(shape).encode())
                    queue += [callee for callee in dict.fromkeys(callees) if callee not in queue]
        except (IndexError, ValueError):
            raise corrupt() from None
        return digest.hexdigest()

    def _blocks(self, block_id: int) -> list[Block]:
        return [block for block in self._module.blocks if block.id == block_id]

    def _records_in(self, block_id: int) -> list[Record]:
        return [r for block in self._blocks(block_id) for r in self._module.stream.records(block)]

    def _read_body(self, index: int) -> tuple[list[object], list[int]]:
        stream, symbols = self._module.stream, self._module.symbols
        constants = dict(enumerate(self._constants, len(symbols)))
        parameters = len(self._types[self._module.records[index].values[2]].values) - 2
        # Operands count back from the next value, so that number has to be tracked.
        next_value = len(symbols) + len(constants) + parameters
        shape: list[object] = []
        callees = []

        def literals(distances: list[int]) -> list[object]:
            found = (constants.get(next_value - distance) for distance in distances)
            return [c.values if c and c.code in _LITERALS else None for c in found]

        for entry in stream.entries(self._bodies[index]):
            if isinstance(entry, Block):
                for record in stream.records(entry) if entry.id == _CONSTANTS else ():
                    if record.code != _SET_TYPE:
                        constants[next_value] = record
                        next_value += 1
            elif entry.code == _CALL:
                has_math_flags = entry.values[1] >> 17 & 1
                signature, distance, *arguments = entry.values[2 + has_math_flags :]
                if 0 <= (callee := next_value - distance) < len(symbols):
                    if symbols[callee].name.startswith("llvm.dbg."):
                        continue
                    callees.append(callee)
                shape.append(literals(arguments))
                next_value += self._types[self._types[signature].values[1]].code != _VOID_TYPE
            elif entry.code not in _NOT_INSTRUCTIONS:
                operator = entry.values[2:3] if entry.code in (_BINARY, _COMPARE) else []
                operands = literals(entry.values[_VALUES.get(entry.code, slice(0))])
                shape.append((entry.code, operator, operands))
                next_value += entry.code not in _NO_RESULT
        return shape, callees
