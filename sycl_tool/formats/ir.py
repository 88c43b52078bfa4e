"""Reads the types, constants and instructions of an LLVM module.

The numbers here are those of LLVM's LLVMBitCodes.h.
"""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from sycl_tool.formats.bitcode import FUNCTION, VARIABLE, Module
from sycl_tool.formats.bitstream import Block, Record

_ATTRIBUTE_LISTS, _ATTRIBUTE_GROUPS, _CONSTANTS, _BODY, METADATA, ATTACHMENTS, _TYPES = (
    9, 10, 11, 12, 15, 16, 17,
)  # fmt: skip
_TYPE_COUNT, _VOID, _METADATA_TYPE, _TYPE_NAME, _TARGET_TYPE = 1, 2, 16, 19, 26
# Which values are other types, in the records of pointers, arrays, vectors, structs and functions.
_INNER_TYPES = {
    8: slice(1), 11: slice(1, 2), 12: slice(1, 2), 18: slice(1, None), 20: slice(1, None),
    21: slice(1, None),
}  # fmt: skip
_SET_TYPE = 1
_PHI, _ALLOCA, _CALL = 16, 19, 34
# The operands of each instruction. V is a value, with its type if it is defined later; v is a value
# alone, and a is one by its absolute number; t is a type and n a number. What is in parentheses
# repeats, and without them the rest are numbers.
_WITH_RESULT = {
    2: "Vv", 3: "Vt", 6: "VV", 7: "VvV", 8: "Vvv", _PHI: "t", _ALLOCA: "tta", 20: "Vt", 26: "V",
    27: "VV", 28: "Vv", 29: "VvV", 41: "Vt", 43: "nt(V)", 46: "VVv", 56: "V", 58: "V", 59: "VV",
}  # fmt: skip
_WITHOUT_RESULT = {
    10: "V",
    11: "nnv",
    12: "tvn(an)",
    15: "",
    36: "",
    44: "VV",
    45: "VV",
    55: "n(V)",
}
_OPERANDS = {
    code: form.rstrip(")").partition("(")[::2]
    for code, form in (_WITH_RESULT | _WITHOUT_RESULT).items()
}
# The count of blocks, and debug information.
_NOT_INSTRUCTIONS = {1, 33, 35, 60, 61, 62, 63, 64, 65}
_HAS_MATH_FLAGS = 1 << 17
_FUNCTION_TYPE_AT, _IS_DECLARATION_AT = 2, 4
_ATTRIBUTES_AT = {FUNCTION: slice(6, 7), VARIABLE: slice(14, 15)}
# How many values follow the kind of an attribute that is no string or range.
_ATTRIBUTE_SIZES = {0: 1, 1: 2, 5: 1, 6: 2}
_KEY, _KEY_AND_VALUE, _TYPED, _RANGE, _RANGES = 3, 4, 6, 7, 8
_IMAGE_SCOPE = re.compile(r"sycl-device-image-scope(?!\\x00false)")
_PROPERTY = re.compile(rb"sycl-(?!module-id|optlevel)")


class UnknownCodeError(Exception):
    """The module has a kind of record that is not known here."""


class IrType(NamedTuple):
    code: int
    # It is the same for equal types in all modules.
    text: str
    # For a function, its result and then its parameters.
    inner: list[int]
    # A struct's name, which is unique within its module only.
    name: str


class Constant(NamedTuple):
    type: int
    code: int
    values: list[int]


class Instruction(NamedTuple):
    code: int
    operands: list[int]
    types: list[int]
    numbers: list[int]


class Body(NamedTuple):
    """A function's code. Its values are numbered: parameters, constants, and then results."""

    parameters: range
    constants: dict[int, Constant]
    first_result: int
    instructions: list[Instruction]
    blocks: list[Block]


class Ir:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._stream = module.stream

    @cached_property
    def types(self) -> list[IrType]:
        types: list[IrType] = []
        name = ""
        for code, values, *_ in self._records(_TYPES):
            if code == _TYPE_NAME:
                name = bytes(values).decode(errors="replace")
            elif code != _TYPE_COUNT:
                is_target = code == _TARGET_TYPE
                where = slice(1, 1 + values[0]) if is_target else _INNER_TYPES.get(code, slice(0))
                spelled: list[object] = [*values, name if is_target else ""]
                inner = values[where]
                start = where.start or 0
                spelled[start : start + len(inner)] = [types[number].text for number in inner]
                types.append(IrType(code, f"{code}({','.join(map(str, spelled))})", inner, name))
                name = ""
        return types

    @cached_property
    def constants(self) -> dict[int, Constant]:
        return _constants(self._records(_CONSTANTS), len(self._module.symbols))

    @cached_property
    def bodies(self) -> dict[int, Block]:
        """Returns the block of each function that is defined, by the index of its symbol."""
        defined = [
            index
            for index, record in enumerate(self._module.records)
            if record.code == FUNCTION and not record.values[_IS_DECLARATION_AT]
        ]
        blocks = [block for block in self._module.blocks if block.id == _BODY]
        return dict(zip(defined, blocks, strict=True))

    def attributes(self, index: int) -> list[object]:
        """Returns SYCL's properties of a global, and the types that a function takes by value."""
        record = self._module.records[index]
        number = sum(record.values[_ATTRIBUTES_AT.get(record.code, slice(0))])
        groups = self._attribute_lists[number - 1].values if number else []
        return [self._attribute_groups[group] for group in groups if self._attribute_groups[group]]

    def body(self, index: int) -> Body:
        signature = self.types[self._module.records[index].values[_FUNCTION_TYPE_AT]]
        start = len(self._module.symbols) + len(self.constants)
        parameters = range(start, start + len(signature.inner) - 1)
        entries = list(self._stream.entries(self.bodies[index]))
        blocks = [entry for entry in entries if isinstance(entry, Block)]
        constants = _constants(self._stream.records_in(blocks, _CONSTANTS), parameters.stop)
        first_result = next_value = parameters.stop + len(constants)
        instructions = []
        for entry in entries:
            if isinstance(entry, Block) or entry.code in _NOT_INSTRUCTIONS:
                continue
            if entry.code == _CALL:
                one, has_result = self._call(entry.values, next_value)
            else:
                one, has_result = _instruction(entry, next_value), entry.code in _WITH_RESULT
            instructions += [one] if one else []
            next_value += has_result
        return Body(parameters, constants, first_result, instructions, blocks)

    def _call(self, values: list[int], next_value: int) -> tuple[Instruction | None, bool]:
        """Returns a call, or None if it takes metadata and so is only a hint."""
        type_at = 3 if values[1] & _HAS_MATH_FLAGS else 2
        result, *parameters = (self.types[number] for number in self.types[values[type_at]].inner)
        has_result = result.code != _VOID
        if not has_result and any(one.code == _METADATA_TYPE for one in parameters):
            return None, False
        form = "n" * (type_at - 1) + "tV" + "v" * len(parameters)
        return _read(_CALL, values[1:], next_value, form, "V"), has_result

    @cached_property
    def _attribute_lists(self) -> list[Record]:
        return self._records(_ATTRIBUTE_LISTS)

    @cached_property
    def _attribute_groups(self) -> dict[int, list[object]]:
        groups = {}
        for record in self._records(_ATTRIBUTE_GROUPS):
            number, parameter, *values = record.values
            found: list[object] = []
            # Only a number has a range, and it has none of the attributes that count here.
            while values and values[0] not in (_RANGE, _RANGES):
                kind, *values = values
                size = _attribute_size(kind, values)
                if kind == _TYPED:
                    found.append((parameter, values[0], self.types[values[1]].text))
                elif kind in (_KEY, _KEY_AND_VALUE) and _PROPERTY.match(bytes(values[:size])):
                    found.append((parameter, bytes(values[:size])))
                values = values[size:]
            groups[number] = found
        return groups

    def _records(self, block_id: int) -> list[Record]:
        return self._stream.records_in(self._module.blocks, block_id)


def variables_with_image_scope(module: Module) -> set[str]:
    code = Ir(module)
    indices = (index for index, record in enumerate(module.records) if record.code == VARIABLE)
    scoped = (index for index in indices if _IMAGE_SCOPE.search(repr(code.attributes(index))))
    return {module.symbols[index].name for index in scoped}


def local_structs(module: Module) -> set[str]:
    """Returns the names of the structs that lie in the local variables of any function."""
    code = Ir(module)
    allocated = set()
    try:
        for index in code.bodies:
            instructions = code.body(index).instructions
            allocated |= {one.types[0] for one in instructions if one.code == _ALLOCA}
    except (UnknownCodeError, LookupError, ValueError):
        return set()
    types = list(allocated)
    for number in types:
        types += set(code.types[number].inner).difference(types)
    return {code.types[number].name for number in types}


def _attribute_size(kind: int, values: list[int]) -> int:
    if kind == _KEY:
        return values.index(0) + 1
    if kind == _KEY_AND_VALUE:
        return values.index(0, values.index(0) + 1) + 1
    return _ATTRIBUTE_SIZES[kind]


def _constants(records: Iterable[Record], first: int) -> dict[int, Constant]:
    found: dict[int, Constant] = {}
    kind = 0
    for code, values, *_ in records:
        if code == _SET_TYPE:
            kind = values[0]
        else:
            found[first + len(found)] = Constant(kind, code, values)
    return found


def _instruction(record: Record, next_value: int) -> Instruction:
    code, values = record.code, record.values
    if code not in _OPERANDS:
        raise UnknownCodeError
    if code != _PHI:
        return _read(code, values, next_value, *_OPERANDS[code])
    # A distance has its sign in the lowest bit, and a block after it. Flags may come last.
    distances = values[1 : len(values) - 1 + len(values) % 2 : 2]
    operands = [next_value + (d >> 1 if d & 1 else -(d >> 1)) for d in distances]
    flags = [] if len(values) % 2 else values[-1:]
    return Instruction(code, operands, values[:1], values[2::2] + flags)


def _read(code: int, values: list[int], next_value: int, form: str, repeated: str) -> Instruction:
    found = Instruction(code, [], [], [])
    letters = iter(form + repeated * len(values))
    remaining = iter(values)
    for value in remaining:
        letter = next(letters, "n")
        if letter == "n":
            found.numbers.append(value)
        elif letter == "t":
            found.types.append(value)
        elif letter == "a":
            found.operands.append(value)
        else:
            # Operands count back from the next value, in 32 bits.
            found.operands.append((next_value - value) & 0xFFFFFFFF)
            if letter == "V" and found.operands[-1] >= next_value:
                found.types.append(next(remaining, 0))
    return found
