"""Gathers the facts for agreement/untyped.py, and asks the compilers for more where it must."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from sycl_tool.compile.agreement import untyped
from sycl_tool.compile.agreement.layout_check import Difference
from sycl_tool.compile.agreement.pairing import SameFile
from sycl_tool.compile.passes.host import HostObject
from sycl_tool.compile.passes.runner import Runner
from sycl_tool.dpcpp import device_records
from sycl_tool.dpcpp.device_records import Record
from sycl_tool.dpcpp.record_dump import Dump
from sycl_tool.formats import bitcode, dwarf_types, ir
from sycl_tool.formats.elf import Elf
from sycl_tool.formats.layouts import Place, Type
from sycl_tool.formats.view import View


class _Finding(NamedTuple):
    record: Record
    namesakes: list[Type]
    difference: Difference | None


@dataclass
class OtherTypes:
    dump: Dump
    device: Runner
    host: HostObject
    same_file: SameFile

    def first_difference(self, *, is_in_doubt: bool) -> Difference | None:
        folders = self.host.passes.library_folders
        standard = (folder for folder in self.device.run.folders if "/c++/" in folder + "/")
        found = device_records.read(self.dump.text, (*folders, *standard))
        typed = {one for root in self.dump.objects.values() for one in root.reachable()}
        stored = untyped.stored_lambdas(found, typed)
        records = untyped.worth_comparing(found, typed)
        findings = self._findings(records, stored, self.host.elf, self.host.split_debug)
        unseen = [one.record for one in findings if not one.namesakes]
        doubtful = [one.record for one in findings if one.difference]
        if is_in_doubt or not self.host.kind.is_dpcpp:
            doubtful += [r for r in unseen if is_in_doubt or not untyped.is_predictable(r, stored)]
        if doubtful:
            # The object describes only the classes that its own code uses.
            fuller = Elf(View.of_bytes(self.host.runner.describing_all_types()))
            findings = self._findings(doubtful, stored, fuller, None)
        made_on_the_device = cache(self._made_on_the_device)
        for finding in findings:
            if self._counts(finding, made_on_the_device):
                return finding.difference
        return None

    def _findings(
        self, records: Sequence[Record], stored: Collection[Place], elf: Elf, split: Elf | None
    ) -> list[_Finding]:
        if not records:
            return []
        lines = {line for record in records for line in record.type.lines}
        # The device pass names a function's own class with no scope.
        may_be_local = bool(lines) or any(
            "::" not in r.type.name.partition("<")[0] for r in records
        )
        host = dwarf_types.classes(elf, split, {r.name for r in records}, lines, local=may_be_local)
        findings = []
        for record in records:
            others = untyped.namesakes(record, host, self.same_file)
            findings.append(_Finding(record, others, untyped.difference(record, others, stored)))
        return findings

    def _counts(self, finding: _Finding, made_on_the_device: Callable[[], set[str]]) -> bool:
        """A source may give each side a class of its own, if each side makes its own objects."""
        record, others, difference = finding
        if not difference:
            return False
        is_dpcpp = self.host.kind.is_dpcpp
        if record.type.place:
            return not is_dpcpp
        is_chosen = is_dpcpp or not untyped.has_same_members(record, others)
        return not (is_chosen and record.name in made_on_the_device())

    def _made_on_the_device(self) -> set[str]:
        """Returns the bare names of the classes of which device code has local variables."""
        output = self.device.workspace.folder("types") / "part.bc"
        action = ["-w", "-disable-llvm-passes", "-emit-llvm-bc", "-o", str(output)]
        if self.device.compile(action, "device pass for types").result.code:
            return set()
        names = ir.local_structs(bitcode.Module(output.read_bytes()))
        # Such a name is like `struct.scope::Name.12`.
        return {name.split(".")[1].rpartition("::")[2] for name in names if "." in name}
