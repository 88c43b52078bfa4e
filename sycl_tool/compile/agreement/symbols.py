"""Keeps the linker from merging two compilers' code for different lambdas.

Compilers number a function's lambdas differently, and order their captures differently,
so in an inline function one weak symbol can stand for two things. These symbols
therefore get a suffix that depends on the compiler.
"""

import re
from collections.abc import Iterable, Mapping

from sycl_tool.formats.dwarf_types import Signature
from sycl_tool.formats.elf import STT_FUNC, ElfSymbol

_LAMBDA_IN_FUNCTION = re.compile(r".Z.*(E|ENK?|Ed\d*_)Ul.*E\d*_")
# SYCL's own statics, and tables of virtual functions. A user's static stays one for all objects.
_DATA_OF_SYCL = re.compile(r"_Z(GV)?Z?N4sycl|_ZTV")


def of_lambdas(symbols: Iterable[ElfSymbol]) -> list[str]:
    return [
        symbol.name
        for symbol in symbols
        if symbol.defined
        and (symbol.weak or symbol.names_group)
        and "Ul" in symbol.name
        and _LAMBDA_IN_FUNCTION.search(symbol.name, 1)
        and (symbol.type == STT_FUNC or symbol.names_group or _DATA_OF_SYCL.match(symbol.name))
    ]


def inline_functions(symbols: Iterable[ElfSymbol]) -> set[str]:
    return {s.name for s in symbols if s.defined and s.weak and s.type == STT_FUNC}


def that_return_lambdas(signatures: Mapping[str, Signature]) -> list[str]:
    """Returns the functions whose result holds a lambda that is defined in their body.

    Their return type is deduced, so every file that calls one has its definition too.
    """
    return [
        name
        for name, signature in signatures.items()
        if (lambdas := {found for found in signature.local_classes if not found.name})
        and not lambdas.isdisjoint(signature.result.reachable())
    ]
