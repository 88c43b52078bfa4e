"""Scans a source as each of its passes will read it."""

from dataclasses import dataclass
from functools import cached_property, partial

from sycl_tool import jobserver
from sycl_tool.compile.passes import leniency
from sycl_tool.compile.passes.commands import Passes
from sycl_tool.compile.scan import compiler_macros
from sycl_tool.compile.scan.scan import Scan
from sycl_tool.dpcpp.header_index.index import Index


@dataclass(frozen=True)
class Scans:
    host: Scan
    # One for each target.
    device: list[Scan]

    @classmethod
    def of(cls, passes: Passes, source: str) -> "Scans":
        tasks = [partial(compiler_macros.scan_for_host, passes, passes.host(), source)]
        tasks += [partial(Scan.of, passes, run, source) for run in passes.device()]
        host, *device = jobserver.run_all(tasks, passes.settings.jobs)
        if host.includes_sycl:
            host = host.with_run(leniency.with_sycls_exceptions(host.run))
        return cls(host, device)

    @property
    def passes(self) -> Passes:
        return self.host.passes

    @cached_property
    def words(self) -> set[str]:
        """Every pass gets the words of all, so that they read the same parts of SYCL."""
        return self.host.words.union(*(scan.words for scan in self.device))

    def unneeded(self, index: Index, more_words: set[str]) -> set[str]:
        """Returns the headers of SYCL's that cannot matter to this source."""
        scans = self.host, *self.device
        macros = (macro for scan in scans for macro in scan.own_macros)
        named = (name for scan in scans for name in scan.named_headers)
        return index.unneeded(self.words | more_words, macros, named)
