"""Tells whether two LLVM modules hold the same code for a kernel.

Bitcode numbers types and values by module, so equal functions have unequal bytes. A fingerprint
spells out what each number stands for, in the kernel and in all that it reaches. It holds no path,
line or debug information. The numbers here are those of LLVM's LLVMBitCodes.h.
"""

import hashlib
from collections.abc import Iterable, Sequence
from functools import cached_property

from sycl_tool.formats.bitcode import ALIAS, FUNCTION, Module
from sycl_tool.formats.bitstream import Block, Record
from sycl_tool.formats.ir import ATTACHMENTS, METADATA, Constant, Instruction, Ir, UnknownCodeError
from sycl_tool.formats.symbols import Linkage

_UNREADABLE = (UnknownCodeError, LookupError, ValueError, RecursionError)
_KINDS = 22
_AGGREGATE, _BINARY, _CAST = 7, 10, 11
# Null, undefined, integers, floats, strings, arrays of numbers, and poison.
_LITERALS = (2, 3, 4, 5, 6, 8, 9, 22, 26)
_ASSEMBLY = 30
_ADDRESSES = (12, 20, 32)
_VALUE_NODE, _LIST_NODE, _STRINGS = 2, 3, 35
# Names, kinds, attachments and the index take no number among the metadata.
_UNNUMBERED = (4, 6, 10, 36, 38, 39)
# The positions at which the records of globals keep these values.
_TYPE_AT, _TRAITS_AT, _TARGET_AT = 2, 3, 4


def of_kernels(data: bytes, names: Sequence[str]) -> dict[str, str]:
    """Returns each kernel's fingerprint.

    Code that cannot be read gets the digest of its whole module, so it equals no other code.
    """
    try:
        reader = _Reader(Module(data))
        return {name: reader.fingerprint(name) for name in names}
    except _UNREADABLE:
        return dict.fromkeys(names, _digest(data))


def have_same_code(first: bytes, second: bytes) -> bool:
    """Says whether two modules define the same kernels and functions, whatever their names."""
    try:
        return _whole(first) == _whole(second)
    except _UNREADABLE:
        return False


def reached(data: bytes, names: Iterable[str]) -> set[str]:
    """Returns the globals that these use, directly or not. In code that cannot be read, all."""
    module = Module(data)
    try:
        return {module.symbols[index].name for index in _Reader(module).reached(names)}
    except _UNREADABLE:
        return {symbol.name for symbol in module.symbols}


def _whole(data: bytes) -> list[str]:
    module = Module(data)
    reader = _Reader(module, with_names=False)
    return sorted(reader.fingerprint(symbol.name) for symbol in module.symbols if symbol.exported)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


class _Reader:
    def __init__(self, module: Module, *, with_names: bool = True) -> None:
        self._with_names = with_names
        self._module = module
        self._ir = Ir(module)
        self._indices = {symbol.name: index for index, symbol in enumerate(module.symbols)}
        self._described: dict[int, tuple[str, list[int]]] = {}

    def reached(self, names: Iterable[str]) -> dict[int, int]:
        """Numbers the globals in the order in which these lead to them, by symbol index."""
        order = [self._indices[name] for name in names]
        numbers = {index: number for number, index in enumerate(order)}
        for index in order:
            if index not in self._described:
                self._described[index] = self._describe(index)
            for other in self._described[index][1]:
                if other not in numbers:
                    numbers[other] = len(order)
                    order.append(other)
        return numbers

    def fingerprint(self, name: str) -> str:
        # The names of local globals are arbitrary, so numbers stand for them.
        numbers = self.reached([name])
        described = (self._described[index] for index in numbers)
        shape = [(text, [numbers[other] for other in used]) for text, used in described]
        return _digest(repr(shape).encode())

    def _describe(self, index: int) -> tuple[str, list[int]]:
        """Returns a digest of one global, and the globals that it uses, once for each use."""
        ir, symbol = self._ir, self._module.symbols[index]
        record = self._module.records[index]
        values, used = record.values, list[int]()
        is_named = symbol.binding is Linkage.UNDEFINED or (self._with_names and symbol.exported)
        name = symbol.name if is_named else ""
        shape: list[object] = [name, ir.types[values[_TYPE_AT]].text, values[_TRAITS_AT]]
        shape.append(ir.attributes(index))
        if record.code == FUNCTION:
            shape.append(index in ir.bodies and self._body(index, used))
        elif record.code == ALIAS:
            shape.append(self._constant(values[_TARGET_AT], ir.constants, used))
        elif values[_TARGET_AT]:
            shape.append(self._constant(values[_TARGET_AT] - 1, ir.constants, used))
        return _digest(repr(shape).encode()), used

    def _body(self, index: int, used: list[int]) -> list[object]:
        body = self._ir.body(index)

        def spelled(value: int) -> object:
            if value >= body.first_result:
                return value - body.first_result
            if value in body.parameters:
                return "parameter", value - body.parameters.start
            return self._constant(value, body.constants, used)

        def written(one: Instruction) -> object:
            types = [self._ir.types[number].text for number in one.types]
            return one.code, one.numbers, types, [spelled(value) for value in one.operands]

        return [*map(written, body.instructions), self._sizes(body.blocks, body.constants)]

    def _constant(self, number: int, constants: dict[int, Constant], used: list[int]) -> object:
        if number < len(self._module.symbols):
            used.append(number)
            return "global"
        kind, code, values = constants.get(number) or self._ir.constants[number]
        types = self._ir.types
        if code in _LITERALS:
            return types[kind].text, code, values
        if code == _ASSEMBLY:
            return types[values[0]].text, code, values[1:]
        head: object
        if code == _AGGREGATE:
            head, operands = None, values
        elif code == _BINARY:
            head, operands = (values[0], values[3:]), values[1:3]
        elif code == _CAST:
            head, operands = values[0], values[2:]
        elif code in _ADDRESSES:
            # After the type and perhaps some flags, each operand has its type before it.
            start = 2 - len(values) % 2
            head, operands = (types[values[0]].text, values[1:start]), values[start + 1 :: 2]
        else:
            raise UnknownCodeError
        inner = [self._constant(operand, constants, used) for operand in operands]
        return types[kind].text, code, head, inner

    def _sizes(self, blocks: Sequence[Block], constants: dict[int, Constant]) -> list[object]:
        """Returns the sizes of work-groups and sub-groups that a function asks for."""
        found: list[object] = []
        for record in self._records(blocks, ATTACHMENTS):
            # Those of an instruction begin with its number.
            pairs = [] if len(record.values) % 2 else record.values
            for kind, node in zip(pairs[::2], pairs[1::2], strict=True):
                if "_size" in self._kinds[kind]:
                    nodes = self._module_nodes + self._nodes(blocks)
                    found.append((self._kinds[kind], self._node(nodes[node], nodes, constants)))
        return found

    def _node(self, node: Record, nodes: list[Record], constants: dict[int, Constant]) -> object:
        if node.code == _VALUE_NODE:
            return self._constant(node.values[1], constants, [])
        if node.code == _LIST_NODE:
            return [self._node(nodes[at - 1], nodes, constants) for at in node.values if at]
        return node.blob

    @cached_property
    def _kinds(self) -> dict[int, str]:
        records = self._records(self._module.blocks, _KINDS)
        return {record.values[0]: bytes(record.values[1:]).decode() for record in records}

    @cached_property
    def _module_nodes(self) -> list[Record]:
        return self._nodes(self._module.blocks)

    def _nodes(self, blocks: Sequence[Block]) -> list[Record]:
        nodes = []
        for record in self._records(blocks, METADATA):
            if record.code == _STRINGS:
                # A size is rarely a string, so the whole list stands for each of them.
                nodes += [record] * record.values[0]
            elif record.code not in _UNNUMBERED:
                nodes.append(record)
        return nodes

    def _records(self, blocks: Sequence[Block], block_id: int) -> list[Record]:
        return self._module.stream.records_in(blocks, block_id)
