"""Computes SCons's build signature for the compilers, which ignores their paths."""

import os
from functools import cache
from pathlib import Path
from typing import Any

from SCons.Subst import SUBST_SIG

from sycl_tool import __version__, process
from sycl_tool.disk_cache import key
from sycl_tool.formats.notes import digest
from sycl_tool.scons import variables
from sycl_tool.toolchain import probe
from sycl_tool.toolchain.dpcpp import ROOT_VARIABLES, Dpcpp

# Each names a file of options for DPC++.
_CONFIGURATION_VARIABLES = ("ICPXCFG", "ICXCFG")


def of_compilers(env: Any) -> str:
    given = variables.given(env)
    # A launcher between $( and $) is left out, as it is of SCons's own signature.
    named = (env.subst("$CXX", SUBST_SIG), given.get("HOST_COMPILER"), given.get("OPENMP_COMPILER"))
    compilers = [variables.located(env, text) for text in named if text]
    environment = tuple((name, str(value)) for name, value in env["ENV"].items())
    return _of_compilers(variables.find_dpcpp(env), environment, *compilers)


@cache
def _of_compilers(
    found: Dpcpp | None, pairs: tuple[tuple[str, str], ...], *compilers: tuple[str, ...]
) -> str:
    environment = dict(pairs)
    own = [_of_host(words, environment) for words in compilers]
    return key(__version__, own, found and _of_dpcpp(found, environment))[:12]


@cache
def of_processor() -> str:
    """Returns a signature of this processor.

    Code for the CPU device is tuned to the processor that links it.
    """
    return digest(probe.processor())


def _of_host(words: tuple[str, ...], environment: dict[str, str]) -> object:
    if not os.path.isfile(words[0]):
        return words
    # Behind a wrapper, only its macros show what it is.
    macros = process.run([*words, "-x", "c++", "-E", "-dM", os.devnull], environment).output
    return words[1:], _of_file(words[0]), sorted(macros.splitlines())


def _of_dpcpp(found: Dpcpp, environment: dict[str, str]) -> object:
    # Two releases never have programs of the same sizes, and asking for the version takes longer.
    programs = filter(os.path.exists, (str(found.compiler), str(found.tool("clang"))))
    named = (environment.get(name, "") for name in _CONFIGURATION_VARIABLES)
    headers = (
        "sycl/version.hpp",
        "mkl_version.h",
        "oneapi/dpl/internal/version_impl.h",
        "oneapi/tbb/version.h",
    )
    roots = (environment[name] for name in ROOT_VARIABLES if environment.get(name))
    prefixes = (found.prefix, *roots, *found.siblings)
    files = [
        f"{found.compiler}.cfg",
        *named,
        *(f"{p}/include/{h}" for p in prefixes for h in headers),
    ]
    return [*map(os.path.getsize, programs)], [_of_file(path) for path in files]


def _of_file(path: str) -> str:
    return digest(Path(path).read_bytes()) if os.path.isfile(path) else ""
