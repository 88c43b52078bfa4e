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
from sycl_tool.cmdline.command import Command, Stage
from sycl_tool.cmdline.table import Route
from sycl_tool.formats import depfile
from sycl_tool.settings import Settings
from sycl_tool.toolchain.host import Compiler

# Only a device pass can read more than the host compiler, and it tests one of these to do so.
_SIGNS = (b"sycl", b"__spir", b"__nvptx", b"__amdgcn")
_INCLUDE = re.compile(rb'#[ \t]*include(?:_next)?[ \t]*(?:([<"])([^>"\n]*)|\w)')
_SEARCH_OPTIONS = ("-iquote", "-I", "-isystem", "-idirafter")
# These ask for more than the host compiler's object, or hide a header from its depfile.
_NOT_AS_GIVEN = (
    "-Xarch_device", "-Xarch_host", "-fsycl-host-compiler-options=", "-fsycl-device-only",
    "-fsycl-host-only", "-MMD", "-Wp,", "-Xpreprocessor", "-Xclang", "-include-pch", "-imacros",
)  # fmt: skip


def is_worth_trying(command: Command, settings: Settings) -> bool:
    if command.stage is not Stage.OBJECT or command.openmp_offload or command.has(*_NOT_AS_GIVEN):
        return False
    if [option.name for option in command.inputs] != ["c++"]:
        return False
    source, output = command.sources[0].value, _output(command)
    if not os.path.isfile(source) or files.is_stream(output) or settings.device_flags:
        return False
    macros = "".join(option.value for option in command.named("-D", "-U"))
    return not _has_sign(os.fsencode(macros)) and all(_are_plain(command, source))


def try_compile(
    command: Command, compiler: Compiler, arguments: Sequence[str], settings: Settings
) -> bool:
    """Says whether the job is done. It is not if the compiler fails, or has read a word of SYCL."""
    start, output, source = process.now(), _output(command), command.sources[0].value
    files.check_output(output, [source])
    words = [*compiler.command, *["-fdiagnostics-color=always"] * command.wants_colour, *arguments]
    with files.removed_after(Path(f"{output}-sycl-tmp.d")) as own_rule:
        rule = command.value("-MF") or os.path.splitext(output)[0] + ".d"
        if not command.has("-MD"):
            rule = str(own_rule)
            words += ["-MD", "-MF", rule]
        result = process.run(words, step="host pass")
        listed = b"" if result.code else files.contents(rule)
    read = depfile.prerequisites(os.fsdecode(listed))
    if not read or any(b"sycl" in files.contents(path).lower() for path in read):
        with suppress(OSError):
            os.unlink(output)
        return False
    result.relay()
    if command.has("-MD") and os.path.exists(settings.stamp):
        files.write(rule, depfile.with_prerequisite(listed, settings.stamp))
    records.write(settings, output, [records.of_compile(source, start)], None)
    return True


def _output(command: Command) -> str:
    return command.value("-o") or Path(command.sources[0].value).stem + ".o"


def _are_plain(command: Command, source: str) -> Iterator[bool]:
    """Looks at the headers that the source may include in any branch, but for libstdc++'s."""
    folders = [o.value for o in command.routed(Route.PREPROCESSOR) if o.name in _SEARCH_OPTIONS]
    folders += ["/usr/local/include", "/usr/include"]
    waiting = [("", name) for name in (source, *command.values("-include"))]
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
                yield bool(opening)  # Otherwise, a macro names the header.
                entry = os.path.dirname(path) if opening == b'"' else "", os.fsdecode(included)
                waiting += [] if entry in asked else [entry]
                asked.add(entry)


def _has_sign(text: bytes) -> bool:
    lower = text.lower()
    return any(sign in lower for sign in _SIGNS)
