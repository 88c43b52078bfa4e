"""Asks the host compiler and DPC++ which of a command's options each of them accepts."""

import os
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from sycl_tool import disk_cache, process
from sycl_tool.cmdline.command import Command, Option, words_of
from sycl_tool.cmdline.table import Route
from sycl_tool.errors import SyclToolError
from sycl_tool.formats.target import JIT, SYCL, Target
from sycl_tool.reasons import Why
from sycl_tool.toolchain import probe
from sycl_tool.toolchain.dpcpp import Dpcpp
from sycl_tool.toolchain.host_compiler import Compiler

_FOR_HOST = (Route.BOTH, Route.HOST, Route.OWN_HOST, Route.EACH, Route.WARNING)
# Asked about these, a compiler would write a file, or would answer by a file that they name.
_NEVER_ASKED = (
    "-save-temps", "--save-temps", "-aux-info", "-MJ", "-gsplit-dwarf", "--coverage", "-specs",
    "-specs=", "-B", "-wrapper", "-fmodule-mapper=", "-fdeps-", "-fdump-", "-dumpdir", "-dumpbase",
    "-dumpbase-ext", "-fmodule-header", "-fopt-info", "-fsave-optimization-record",
)  # fmt: skip
# It has a call, a loop and arithmetic, so that an option which instruments code shows in it.
_DEVICE_SOURCE = """\
__attribute__((noinline)) inline int add(int a, int b) { return a + b; }
SYCL_EXTERNAL int sum(int *p, int n) { int s = 0; while (n--) s = add(s, p[n] / n); return s; }
"""


def rerouted(
    command: Command, host: Compiler, dpcpp: Callable[[], Dpcpp], store: disk_cache.Cache
) -> Command:
    """Sends each option only to the compilers that accept it.

    An option that neither accepts stays with the host compiler, which then says what is wrong.
    """
    asked = [o for o in command.routed(*_FOR_HOST) if o.name not in _NEVER_ASKED]
    is_dpcpp = Dpcpp.at(probe.locate(host.program)) is not None
    refused = [] if is_dpcpp or not asked else _refused_by(host, asked, store)
    routes = {}
    for option in asked:
        if option in refused or (is_dpcpp and option.route is Route.EACH):
            if _driver_accepts(dpcpp(), option, store):
                routes[option] = Route.DPCPP
            elif option.name == "-W":
                Why.UNKNOWN_WARNING.tell(
                    f"unknown warning option {option.words[0]} is ignored.", "warning"
                )
                routes[option] = Route.DPCPP
        elif option.route is Route.EACH and command.sycl and command.sources:
            is_safe = _device_pass_accepts(dpcpp(), option, store)
            routes[option] = Route.EACH if is_safe else Route.OWN_HOST
    options = tuple(o._replace(route=routes.get(o, o.route)) for o in command.options)
    return command if options == command.options else Command(options, command.given, None)


def _refused_by(host: Compiler, options: Sequence[Option], store: disk_cache.Cache) -> list[Option]:
    def accepts(some: Sequence[Option]) -> bool:
        with tempfile.TemporaryDirectory(prefix="sycl-tool-") as folder:
            words = [*words_of(some), "-w", "-S", "-x", "c++", os.devnull, "-o", f"{folder}/a.s"]
            return not process.run([*host.words, *words], step="ask about options").code

    def ask() -> list[int]:
        if accepts(options) or not accepts([]):
            return []
        # Some options are valid only beside another, so each is added to those before it.
        refused: list[int] = []
        for index in range(len(options)):
            if not accepts([o for i, o in enumerate(options[: index + 1]) if i not in refused]):
                refused.append(index)
        return still_refused(refused)

    def still_refused(refused: list[int]) -> list[int]:
        kept = [option for index, option in enumerate(options) if index not in refused]
        return [index for index in refused if not accepts([*kept, options[index]])]

    name = disk_cache.key("refused", probe.identity(host.program), host.words, words_of(options))
    # A refusal may come of a missing file, so it is never taken on trust.
    refused = store.remember(name, ask, lambda stored: still_refused(stored) == stored)
    return [options[index] for index in refused]


def _driver_accepts(dpcpp: Dpcpp, option: Option, store: disk_cache.Cache) -> bool:
    def ask() -> bool:
        words = ["-###", "-fsycl", "-Werror=unknown-warning-option", *option.words]
        if option.name == "-W":
            words[0] = "-fsyntax-only"  # Only the compiler proper knows the warnings.
        result = process.run([str(dpcpp.compiler), *words, "-c", "-x", "c++", os.devnull])
        return not result.code and not probe.driver_errors(result.messages)

    return store.remember(disk_cache.key("driver accepts", dpcpp.identity, option.words), ask)


def _device_pass_accepts(dpcpp: Dpcpp, option: Option, store: disk_cache.Cache) -> bool:
    """Says whether a device pass accepts the option with no message and no side effect.

    The pass must write no other file, and its code must gain no variable or outside symbol.
    """

    def ask() -> bool:
        from sycl_tool.formats.parts import Part  # Few compiles need it, and it is slow to import.

        with tempfile.TemporaryDirectory(prefix="sycl-tool-") as folder:
            source, output = Path(folder, "a.cpp"), Path(folder, "a.bc")
            source.write_text(_DEVICE_SOURCE)
            words = ["-fsycl", "-fsycl-device-only", *option.words, str(source), "-o", str(output)]
            result = process.run([str(dpcpp.compiler), *words], step="ask about options")
            if result.code or result.stderr or {*Path(folder).iterdir()} != {source, output}:
                return False
            part = Part(Target(SYCL, JIT), output.read_bytes(), str(source))
        with suppress(SyclToolError):
            is_closed = all("__spirv_" in name for name in part.needs)
            return bool(part.defines) and is_closed and not part.has_state
        return False

    return store.remember(disk_cache.key("device code accepts", dpcpp.identity, option.words), ask)
