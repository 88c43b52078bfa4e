"""Keeps one compiler's code for a lambda from being taken for another compiler's.

Compilers number a function's lambdas differently, and order their captures differently, so in an
inline function one weak symbol can stand for two things. Each compiler's copies get its own ending.
"""

import re
from collections.abc import Callable, Iterable, Mapping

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


def that_return_lambdas(
    symbols: Iterable[ElfSymbol], demangle: Callable[[Iterable[str]], Mapping[str, str]]
) -> list[str]:
    """The inline functions that hold a lambda which this object uses, and so may hand it out."""
    listed = list(symbols)
    lambdas = "\n".join(demangle(s.name for s in listed if "Ul" in s.name).values())
    functions = demangle(s.name for s in listed if s.defined and s.weak and s.type == STT_FUNC)
    return [
        name
        for name, text in functions.items()
        if text.removeprefix("auto ").removeprefix("decltype(auto) ") + "::{lambda" in lambdas
    ]
