"""Tells whether two LLVM modules hold the same code for a kernel.

Bitcode numbers types and values by module, so equal functions have unequal bytes. A fingerprint
keeps what does not depend on that: operations, literals, and the names and code of callees.
The numbers are those of LLVM's LLVMBitCodes.h.
"""

import hashlib
import os

from sycl_tool.formats.bitcode import FUNCTION, Module
from sycl_tool.formats.bitstream import Block, Record, corrupt

_CONSTANTS, _BODY, _TYPES = 11, 12, 17
_VOID_TYPE = 2
_TYPE_COUNT, _STRUCT_NAME = 1, 19
_NOT_TYPES = (_TYPE_COUNT, _STRUCT_NAME)
_SET_TYPE = 1
_INTEGER, _WIDE_INTEGER, _FLOAT, _STRING, _C_STRING, _DATA = 4, 5, 6, 8, 9, 22
_LITERALS = (_INTEGER, _WIDE_INTEGER, _FLOAT, _STRING, _C_STRING, _DATA)
_BINARY, _RETURN, _COMPARE, _SELECT, _CALL, _ADDRESS, _STORE = 2, 10, 28, 29, 34, 43, 44
_BRANCH, _SWITCH, _UNREACHABLE, _FENCE, _ATOMIC_STORE = 11, 12, 15, 36, 45
_NO_RESULT = (_RETURN, _BRANCH, _SWITCH, _UNREACHABLE, _FENCE, _STORE, _ATOMIC_STORE)
_BLOCK_COUNT, _SAME_PLACE, _PLACE, _OPERAND_BUNDLE, _BLOCK_USERS = 1, 33, 35, 55, 60
_DEBUG_RECORDS = range(61, 66)
_NOT_INSTRUCTIONS = (
    _BLOCK_COUNT, _SAME_PLACE, _PLACE, _OPERAND_BUNDLE, _BLOCK_USERS, *_DEBUG_RECORDS,
)  # fmt: skip
# The positions at which bitcode records keep these values.
_FUNCTION_TYPE_AT, _IS_DECLARATION_AT = 2, 4
_RESULT_TYPE_AT, _PARAMETERS_AT = 1, 2
_CALL_FLAGS_AT, _AFTER_FLAGS = 1, 2
_OPERATOR = slice(2, 3)
_HAS_MATH_FLAGS = 1 << 17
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
            if record.code == FUNCTION and not record.values[_IS_DECLARATION_AT]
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
        own_type = self._types[self._module.records[index].values[_FUNCTION_TYPE_AT]]
        parameters = len(own_type.values[_PARAMETERS_AT:])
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
                values = entry.values[_AFTER_FLAGS:]
                if entry.values[_CALL_FLAGS_AT] & _HAS_MATH_FLAGS:
                    del values[0]
                signature, distance, *arguments = values
                if 0 <= (callee := next_value - distance) < len(symbols):
                    if symbols[callee].name.startswith("llvm.dbg."):
                        continue
                    callees.append(callee)
                shape.append(literals(arguments))
                if self._types[self._types[signature].values[_RESULT_TYPE_AT]].code != _VOID_TYPE:
                    next_value += 1
            elif entry.code not in _NOT_INSTRUCTIONS:
                operator = entry.values[_OPERATOR] if entry.code in (_BINARY, _COMPARE) else []
                operands = literals(entry.values[_VALUES.get(entry.code, slice(0))])
                shape.append((entry.code, operator, operands))
                if entry.code not in _NO_RESULT:
                    next_value += 1
        return shape, callees
