"""Compiles a source that never mentions SYCL with the user's own command, and nothing else.

The driver tries this before it imports the rest of a compile, which would take a tenth of the time
of a small file.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from sycl_tool import files, process, records
from sycl_tool.cmdline.command import Command, Stage, words_of
from sycl_tool.cmdline.table import SEARCH_OPTIONS, Route
from sycl_tool.formats import depfile
from sycl_tool.settings import Settings
from sycl_tool.toolchain.host_compiler import Compiler

# Only a device pass can read more than the host compiler, and it tests one of these to do so.
_SIGNS = (b"sycl", b"__spir", b"__nvptx", b"__amdgcn")
_INCLUDE = re.compile(rb'#[ \t]*include(?:_next)?[ \t]*([<"])([^>"\n]*)')
# These ask for more than the host compiler's object, or hide a header from its depfile.
_NOT_AS_GIVEN = (
    "-Xarch_device", "-Xarch_host", "-fsycl-host-compiler-options=", "-fsycl-device-only",
    "-fsycl-host-only", "-Xpreprocessor", "-Xclang", "-include-pch",
)  # fmt: skip


def is_worth_trying(command: Command) -> bool:
    if command.stage is not Stage.OBJECT or command.openmp_offload or command.has(*_NOT_AS_GIVEN):
        return False
    if [option.name for option in command.inputs] != ["c++"]:
        return False
    source, output = command.sources[0].value, _output(command)
    if not os.path.isfile(source) or files.is_stream(output):
        return False
    # A macro's name is of no account unless a file has it too.
    macros = " ".join(option.value.partition("=")[2] for option in command.named("-D"))
    return not _has_sign(os.fsencode(macros)) and all(_are_plain(command, source))


def try_compile(
    command: Command, compiler: Compiler, arguments: Sequence[str], settings: Settings
) -> bool:
    """Says whether the job is done. It is not if the compiler fails, or has read a word of SYCL."""
    start, output, source = process.now(), _output(command), command.sources[0].value
    files.check_output(output, [source])
    words = [*compiler.command, *["-fdiagnostics-color=always"] * command.wants_colour, *arguments]
    rule = command.value("-MF") or os.path.splitext(output)[0] + ".d"
    with files.removed_after(Path(f"{output}-sycl-tmp.d")) as own_rule:
        listing = ["-MD", "-MF", str(own_rule)]
        wants_rule = command.has("-MD", "-MMD")
        result = process.run(words if wants_rule else [*words, *listing], step="host pass")
        if command.has("-MMD") and not result.code:
            # The user's depfile leaves out the system's headers, and SYCL's may be among those.
            process.run(
                [*compiler.words, *_reading(arguments), "-M", *listing[1:]], step="preprocess"
            )
        is_own = command.has("-MMD") or not wants_rule
        listed = b"" if result.code else files.contents(str(own_rule) if is_own else rule)
    read = depfile.prerequisites(os.fsdecode(listed))
    if not read or any(map(_speaks_of_sycl, read)):
        with suppress(OSError):
            os.unlink(output)
        return False
    result.relay()
    if wants_rule and os.path.exists(settings.stamp):
        files.write(rule, depfile.with_prerequisite(files.contents(rule), settings.stamp))
    records.write(settings, output, [records.of_compile(source, start)], None)
    return True


def _reading(arguments: Sequence[str]) -> list[str]:
    """Returns the arguments without those that name an output."""
    options = Command.parse(arguments).without("-o", "-c").options
    return words_of(option for option in options if option.route is not Route.DEPENDENCIES)


def _speaks_of_sycl(path: str) -> bool:
    text = files.contents(path)
    # The standard library tests for GPUs too, and holds no device code.
    return b"sycl" in text.lower() if "/c++/" in path else _has_sign(text)


def _output(command: Command) -> str:
    return command.value("-o") or Path(command.sources[0].value).stem + ".o"


def _are_plain(command: Command, source: str) -> Iterator[bool]:
    """Looks at the headers that the source may include in any branch, but for libstdc++'s."""
    folders = [o.value for o in command.routed(Route.PREPROCESSOR) if o.name in SEARCH_OPTIONS]
    folders += ["/usr/local/include", "/usr/include"]
    waiting = [
        ("", name) for name in (source, *command.values("-include"), *command.values("-imacros"))
    ]
    asked, seen = set(waiting), set()
    for beside, name in waiting:
        for path in (os.path.normpath(os.path.join(f, name)) for f in (beside, *folders)):
            # The project has precompiled it, with the options of a host pass.
            yield not os.path.exists(f"{path}.gch")
            if path in seen or not os.path.isfile(path):
                continue
            seen.add(path)
            text = Path(path).read_bytes()
            yield not _has_sign(text)
            for opening, included in _INCLUDE.findall(text):
                entry = os.path.dirname(path) if opening == b'"' else "", os.fsdecode(included)
                waiting += [] if entry in asked else [entry]
                asked.add(entry)


def _has_sign(text: bytes) -> bool:
    lower = text.lower()
    return any(sign in lower for sign in _SIGNS)
