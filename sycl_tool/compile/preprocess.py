"""-E and -M for a SYCL source: the host pass's text, and the files that any pass reads."""

import os
import re

from sycl_tool.compile.passes.commands import Passes
from sycl_tool.compile.runner import Runner
from sycl_tool.compile.unit import CompileOutput, Unit
from sycl_tool.formats import notes


def preprocess(passes: Passes, unit: Unit) -> CompileOutput:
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
        ran = Runner(passes.workspace, unit, run).preprocess(action)
        ran.result._replace(stdout=b"").relay()
        if text is None:
            text = ran.result.stdout
        elif not command.has("-P", "-dM"):
            text += _summary(ran.result.stdout, [path for path in ran.read if path not in read])
        read.update(dict.fromkeys(ran.read))
    return CompileOutput(None if command.has("-M", "-MM") else text, list(read))


def _summary(device_text: bytes, device_files: list[str]) -> bytes:
    """Returns line markers for the device pass's files, and a digest of its output.

    A compiler cache hashes the preprocessed text, so a change to device code must show
    there.
    """
    escaped = (path.replace("\\", "\\\\").replace('"', '\\"') for path in device_files)
    markers = "".join(f'# 1 "{path}"\n' for path in escaped)
    digest = notes.digest(re.sub(rb"(?m)^# \d.*", b"", device_text))
    return os.fsencode(f"{markers}#pragma sycl_tool device {digest}\n")
