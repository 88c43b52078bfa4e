"""Keeps the linker from merging two compilers' code for different lambdas.

Compilers number a function's lambdas differently, and order their captures differently,
so in an inline function one weak symbol can stand for two things. These symbols
therefore get a suffix that depends on the compiler.
"""

import re
from collections.abc import Iterable, Mapping

from sycl_tool.formats.dwarf_reader import Signature
from sycl_tool.formats.elf import STT_FUNC, ElfSymbol

_LAMBDA_IN_FUNCTION = re.compile(r".Z.*(E|ENK?|Ed\d*_)Ul.*E\d*_")
# SYCL's own statics, and tables of virtual functions. A user's static stays one for all objects.
_DATA_OF_SYCL = re.compile(r"_Z(GV)?Z?N4sycl|_ZTV")


def of_lambdas(symbols: Iterable[ElfSymbol]) -> list[str]:
    found = []
    for symbol in symbols:
        is_merged = symbol.defined and (symbol.weak or symbol.names_group)
        if not (is_merged and "Ul" in symbol.name and _LAMBDA_IN_FUNCTION.search(symbol.name, 1)):
            continue
        if symbol.type == STT_FUNC or symbol.names_group or _DATA_OF_SYCL.match(symbol.name):
            found.append(symbol.name)
    return found


def inline_functions(symbols: Iterable[ElfSymbol]) -> set[str]:
    return {symbol.name for symbol in symbols if symbol.is_inline_function}


def that_return_lambdas(signatures: Mapping[str, Signature]) -> list[str]:
    """Returns the functions whose result holds a lambda that is defined in their body.

    Their return type is deduced, so every file that calls one has its definition too.
    """
    functions = []
    for name, signature in signatures.items():
        lambdas = {found for found in signature.local_classes if not found.name}
        if lambdas and not lambdas.isdisjoint(signature.result.reachable()):
            functions.append(name)
    return functions
