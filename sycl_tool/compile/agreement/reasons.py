"""Why a file's host pass must leave the user's compiler, in the words that the user reads."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sycl_tool.compile.agreement import layouts
from sycl_tool.compile.agreement.layouts import Difference
from sycl_tool.compile.agreement.members import lambdas_in
from sycl_tool.compile.diagnostics import Headline
from sycl_tool.dpcpp.integration import Kernel
from sycl_tool.dpcpp.launches import Launch
from sycl_tool.formats.layouts import Place, Type

_SAME_FOR_BOTH = "keep __SYCL_DEVICE_ONLY__, __clang__ and their kin out of"
_TYPE_REMEDY = f"give that type explicit padding, or {_SAME_FOR_BOTH} it"


class Reason(NamedTuple):
    place: str
    cause: str
    remedy: str
    # False if nothing is known to be wrong, and only the check is missing.
    is_fault: bool = True

    def as_note(self, host: str) -> str:
        return (
            f"{self.place}: {self.cause}, so this file's host code needs DPC++. "
            f"To keep it on {host}, {self.remedy}."
        )

    def as_warning(self) -> str:
        return (
            f"{self.place}: {self.cause}, so nothing proves that host and device agree on this "
            f"file's kernels. To have that checked, {self.remedy}."
        )

    def as_refusal(self) -> str:
        return (
            f"{self.place}: {self.cause}, so the kernel would not run, or would get wrong "
            f"arguments. To mend that, {self.remedy}."
        )


class Wording(NamedTuple):
    source: str
    host: str
    # Ours and SYCL's, where no place helps the user.
    library_folders: tuple[str, ...]

    def esimd(self, kernel: Kernel) -> Reason:
        remedy = "move it to a file of its own"
        return Reason(self.place(kernel.place), "this kernel uses ESIMD", remedy)

    def unchecked(self, place: str) -> Reason:
        cause = "this kernel's layout cannot be checked with this version of DPC++"
        return Reason(place, cause, "upgrade sycl-tool", is_fault=False)

    def unreadable(self, cause: object) -> Reason:
        cause = f"the layouts in {self.host}'s object cannot be checked, as {cause}"
        remedy = "drop the options that change its debug information"
        return Reason(self.source, cause, remedy, is_fault=False)

    def unsettled(self) -> Reason:
        cause = f"{self.host} meets this file's kernels in another order each time"
        return Reason(self.source, cause, "name them, as in parallel_for<class MyKernel>(...)")

    def unpaired(self, launch: Launch, *, is_absent: bool) -> Reason:
        written = (found.place for found in _held_by(launch.object) if found.place)
        own = [place for place in written if not place.file.startswith(self.library_folders)]
        place = f"{own[0].file}:{own[0].line}" if own else self.source
        kernel = f"the kernel {launch.name or 'that is written here'}"
        if is_absent:
            cause = f"{self.host} launches {kernel}, which the device code does not have"
        else:
            cause = (
                f"{self.host} launches {kernel}, which cannot be matched to one in the device code"
            )
        return Reason(place, cause, f"{_SAME_FOR_BOTH} its launch and its name")

    def differs(self, kernel: Type, difference: Difference, name: str) -> Reason:
        owner = difference.owner
        if owner.place:
            cause = (
                f"{self.host} and the device pass lay out a lambda differently: {difference.what}"
            )
            remedy = "list the lambda's captures, as in [a, b], and leave out constants"
            return Reason(self.place_of(owner, kernel), cause, remedy)
        cause = (
            f"the kernel {name} reaches the type {layouts.shown(owner)}, which {self.host} and the "
            f"device pass lay out differently: {difference.what}"
        )
        return Reason(self.place_of(kernel), cause, _TYPE_REMEDY)

    def global_differs(self, difference: Difference) -> Reason:
        name = layouts.shown(difference.owner) or "of its value"
        cause = (
            f"a device_global or a specialization constant has the type {name}, which "
            f"{self.host} and the device pass lay out differently: {difference.what}"
        )
        return Reason(self.source, cause, _TYPE_REMEDY)

    def targets_differ(self, kernel: Type) -> Reason:
        cause = "two device targets lay out this kernel's captures differently"
        return Reason(self.place_of(kernel), cause, "list the lambda's captures, as in [a, b]")

    def rejected(self, error: Headline, lines_in_source: Sequence[str]) -> Reason:
        cause = f"{self.host} rejects this line, which DPC++ accepts ({error.text})"
        if lines_in_source and error.file != self.source:
            cause += f", on the way from {self.source}:{lines_in_source[0]}"
        remedy = f"use a newer {self.host}, or move the code that needs it to a file of its own"
        return Reason(f"{error.file}:{error.line}", cause, remedy)

    def place(self, place: Place) -> str:
        """DPC++'s header has only a file's last name."""
        in_source = os.path.basename(self.source) == place.file
        return f"{self.source if in_source else place.file}:{place.line}"

    def place_of(self, *objects: Type) -> str:
        """Of the user's own lambda, inside any wrappers of SYCL's."""
        for found in objects:
            for closure in lambdas_in(found):
                if closure.place and not closure.place.file.startswith(self.library_folders):
                    return f"{closure.place.file}:{closure.place.line}"
        return self.source


def _held_by(host: Type) -> Iterator[Type]:
    yield host
    for part in host.parts:
        yield from _held_by(part.type)
