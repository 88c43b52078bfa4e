"""What the steps of one command share: settings, compilers, the cache and a scratch folder."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from sycl_tool import process
from sycl_tool.cmdline import response
from sycl_tool.disk_cache import Cache
from sycl_tool.settings import Settings
from sycl_tool.toolchain import binutils, dpcpp
from sycl_tool.toolchain.host_compiler import INCLUDE_VARIABLES, Compiler

# Well under the kernel's limit for a command and its environment.
_LONG_COMMAND = 100_000


class Workspace:
    def __init__(self, settings: Settings, compiler: Compiler, cache: Cache, scratch: Path) -> None:
        self.settings = settings
        self.compiler = compiler
        self.cache = cache
        self.scratch = scratch

    @cached_property
    def dpcpp(self) -> dpcpp.Dpcpp:
        return dpcpp.find(self.settings.compiler, self.host.program, self.compiler.program)

    @cached_property
    def host(self) -> Compiler:
        """Returns the compiler of SYCL files' host code: the project's, unless another is set."""
        chosen = self.settings.host_compiler
        if chosen == "icpx" and not shutil.which(chosen):
            chosen = str(dpcpp.find(self.settings.compiler).compiler)  # Ours is not on PATH.
        return Compiler.parse(chosen, self.compiler.launcher) if chosen else self.compiler

    def folder(self, name: str) -> Path:
        return Path(tempfile.mkdtemp(prefix=f"{name}-", dir=self.scratch))

    def run(
        self,
        command: Sequence[str],
        *,
        own_includes: bool = False,
        step: str = "",
        stdout: Path | None = None,
        is_wordy: bool = False,
        variables: Mapping[str, str] = {},
    ) -> process.Result:
        """Runs a tool with English messages, and with our scratch folder as its TMPDIR.

        `own_includes` unsets CPATH and its kin, for a command that already names their folders.
        """
        env: dict[str, str | None] = {"LANGUAGE": "C", process.INSIDE: "1", **variables}
        # A launcher such as sccache may start a server, which outlives that folder.
        if command[0] not in (*self.host.launcher[:1], *self.compiler.launcher[:1]):
            env.setdefault("TMPDIR", str(self.scratch))
        if own_includes:
            env |= dict.fromkeys(INCLUDE_VARIABLES)
        return process.run(command, env, step=step, stdout=stdout, is_wordy=is_wordy)

    def shortened(self, arguments: Sequence[str]) -> list[str]:
        """Returns the arguments, in a response file if they are too long for a command line."""
        if sum(len(argument) + 1 for argument in arguments) < _LONG_COMMAND:
            return list(arguments)
        path = self.folder("arguments") / "rsp"
        path.write_bytes(os.fsencode(response.join(arguments)))
        return [f"@{path}"]


@contextmanager
def open_workspace(settings: Settings, compiler: Compiler) -> Iterator[Workspace]:
    cache = Cache(settings)
    chosen = settings.host_compiler
    binutils.prefer_those_of((Compiler.parse(chosen) if chosen else compiler).program)
    if settings.verbose and cache.enabled:
        # The printed steps name files in here, so it stays until the cache evicts it.
        cache.trim()
        kept = Path(tempfile.mkdtemp(dir=cache.root / "steps"))
        with cache.lock(kept, wait=False):
            yield Workspace(settings, compiler, cache, kept)
        return
    with tempfile.TemporaryDirectory(prefix="sycl-tool-", ignore_cleanup_errors=True) as scratch:
        yield Workspace(settings, compiler, cache, Path(scratch).absolute())
