"""-E and -M for a SYCL source: the host pass's text, and the files that any pass reads."""

import os
import re
from contextlib import suppress
from dataclasses import replace

from sycl_tool import files
from sycl_tool.compile.passes.commands import Passes
from sycl_tool.compile.passes.runner import Runner
from sycl_tool.compile.unit import CompileOutput, Unit
from sycl_tool.errors import ReportedError
from sycl_tool.formats import notes, preprocessed
from sycl_tool.workspace import Workspace

_SUMMARY = "#pragma sycl_tool device"
_DPCPPS_BUNDLE = b"// __CLANG_OFFLOAD_BUNDLE__"


def preprocess(passes: Passes, unit: Unit, *, quiet: bool = False) -> CompileOutput:
    command = unit.command
    runs = passes.device()
    if not command.has("-fsycl-device-only"):
        runs.insert(0, passes.host(with_slots=False))
    text: bytes | None = None
    read: dict[str, None] = {}
    for run in runs:
        action = ["-E", *(word for word in ("-P", "-dM", "-dD", "-C") if command.has(word))]
        if command.has("-MG"):
            action += run.kind.allow_missing_headers
        if text is not None:
            action.append("-w")
        ran = Runner(passes, unit, run).preprocess(action)
        ran.result._replace(stdout=b"", stderr=b"" if quiet else ran.result.stderr).relay()
        if text is None:
            text = ran.result.stdout
        elif not command.has("-P", "-dM"):
            text += _summary(ran.result.stdout, [path for path in ran.read if path not in read])
        read.update(dict.fromkeys(ran.read))
    return CompileOutput(None if command.has("-M", "-MM") else text, list(read))


def is_dpcpps(unit: Unit) -> bool:
    """Says whether DPC++'s own -E has made this text, which then holds the device's too."""
    return files.contents(unit.source).lstrip().startswith(_DPCPPS_BUNDLE)


def original_of(workspace: Workspace, unit: Unit) -> Unit | None:
    """Returns the unit of the source from which -E has made this one, if it still gives that text.

    The text alone has no device code. With None, a link refuses any launch in it.
    """
    text = files.contents(unit.source)
    source = preprocessed.parse(os.fsdecode(text.partition(b"\n")[0])).path
    if _SUMMARY.encode() not in text or not os.path.isfile(source):
        return None
    original = replace(unit, input=unit.input._replace(name="c++", value=source))
    with suppress(ReportedError):
        if preprocess(Passes.ask(workspace, unit.command), original, quiet=True).output == text:
            return original
    return None


def _summary(device_text: bytes, device_files: list[str]) -> bytes:
    """Returns line markers for the device pass's files, and a digest of its output.

    A compiler cache hashes the preprocessed text, so a change to device code must show
    there.
    """
    escaped = (path.replace("\\", "\\\\").replace('"', '\\"') for path in device_files)
    markers = "".join(f'# 1 "{path}"\n' for path in escaped)
    digest = notes.digest(re.sub(rb"(?m)^# \d.*", b"", device_text))
    return os.fsencode(f"{markers}{_SUMMARY} {digest}\n")
