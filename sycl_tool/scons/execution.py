"""One run of an action: sends its calls through sycl-c++, and learns what they have used."""

import os
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from sycl_tool import files, receipt
from sycl_tool.formats import depfile
from sycl_tool.scons import routing, usage
from sycl_tool.scons.calls import Call, Job

# A target that several calls make depends on the most that any of them has used.
_KINDS = (usage.NOTHING, usage.HEADERS, usage.RUN_TIME, usage.PASSES, usage.IMAGES)


class _Started(NamedTuple):
    call: Call
    receipt: str
    depfile: str


class Execution(ExitStack):
    def __init__(self, targets: Sequence[Any], env: Any) -> None:
        super().__init__()
        self._targets, self._env = targets, env
        self._started: list[_Started] = []

    def routed(self, call: Call, line: list[Any]) -> list[Any]:
        folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="sycl-tool-")))
        rule, options = routing.depfile_of(call), []
        if rule == "":
            rule = str(folder / "read.d")
            options = ["-MD", "-MF", rule]
        self._started.append(_Started(call, str(folder / "receipt"), rule or ""))
        private = {"RECEIPT": self._started[-1].receipt}
        line = routing.routed(call, line, self._targets, self._env, private, options)
        return routing.within_limit(line, folder, self._env)

    def note_usage(self) -> None:
        """Stores what the calls have used. They must have succeeded."""
        if not self._started:
            return
        kinds = [kind for kind in map(_kind, self._started) if kind]
        read: list[str] = []
        for started in self._started:
            read += depfile.prerequisites(os.fsdecode(files.contents(started.depfile)))
        for target in self._targets:
            if kinds:
                most = max(kinds, key=_KINDS.index)
                usage.store(target, usage.of_compile(most, read, target, self._env))
            elif not getattr(target.attributes, "has_sycl_usage", False):
                usage.store(target, None)
            target.attributes.has_sycl_usage = True


def _kind(started: _Started) -> str:
    """Returns "" for a link that is as it would be without sycl-tool."""
    said = files.contents(started.receipt).decode()
    if started.call.job is Job.LINK:
        return {receipt.PLAIN: "", receipt.RUN_TIME: usage.RUN_TIME}.get(said, usage.IMAGES)
    if started.call.job is Job.PLAIN or said == receipt.PLAIN:
        return usage.NOTHING
    return usage.PASSES if started.depfile else usage.IMAGES
