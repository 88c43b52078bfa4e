"""Why a file's host code must leave the user's compiler, in the words that the user reads."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from sycl_tool.compile.agreement import layouts
from sycl_tool.compile.agreement.layouts import Difference
from sycl_tool.compile.agreement.pairing import Launch
from sycl_tool.compile.diagnostics import Headline
from sycl_tool.compile.reason import Reason
from sycl_tool.errors import shortened
from sycl_tool.formats.layouts import Place, Type

_LIST_CAPTURES = "list the lambda's captures, as in [a, b], and leave out constants"
_UPGRADE = "upgrade sycl-tool"


class Wording(NamedTuple):
    """Makes the reasons of one source file."""

    source: str
    host: str
    # The folders of our headers and SYCL's. A place in one of those does not help the user.
    library_folders: tuple[str, ...]

    def esimd(self, place: Place) -> Reason:
        fix = "move it to a file of its own"
        return Reason("esimd", self.place_in_header(place), "this kernel uses ESIMD", fix)

    def unknown_option(self, option: str) -> Reason:
        cause = f"{self.host} does not know the option {option}"
        return Reason("unknown-option", self.whole_file, cause, f"use a newer {self.host}")

    def unchecked(self, place: Place) -> Reason:
        cause = "this kernel's layout cannot be checked with this version of DPC++"
        return Reason("unsupported-dpcpp", place, cause, _UPGRADE, is_fault=False)

    def other_headers(self) -> Reason:
        cause = "a launch comes from another copy of SYCL's headers than DPC++'s own"
        fix = "take that copy off the include path"
        return Reason("other-sycl-headers", self.whole_file, cause, fix, is_fault=False)

    def unchecked_globals(self) -> Reason:
        cause = (
            "the type of a device_global or a specialization constant cannot be checked with this "
            "version of DPC++"
        )
        return Reason("unsupported-dpcpp", self.whole_file, cause, _UPGRADE, is_fault=False)

    def unreadable(self, error: object) -> Reason:
        cause = f"the kernels' arguments cannot be checked in {self.host}'s object ({error})"
        fix = "remove debug options other than plain -g, such as -gdwarf-3 or -gdwarf64"
        return Reason("unreadable-object", self.whole_file, cause, fix, is_fault=False)

    def unreadable_name(self, name: str, place: Place) -> Reason:
        cause = f"c++filt cannot read the kernel's name {shortened(name)}"
        fix = "give it a name, as in parallel_for<class MyKernel>(...)"
        return Reason("unreadable-name", place, cause, fix, is_fault=False)

    def too_deep(self) -> Reason:
        cause = "a kernel's type is nested too deeply to be checked"
        return Reason("type-too-deep", self.whole_file, cause, "use a simpler type", is_fault=False)

    def look_alikes(self, launch: Launch) -> Reason:
        cause = (
            f"the kernel {shortened(launch.name)} cannot be told from another that is written "
            "at the same place"
        )
        fix = "give each of them a name, as in parallel_for<class MyKernel>(...)"
        return Reason("look-alikes", self.place_of(launch.object), cause, fix, is_fault=False)

    def no_kernel(self, launch: Launch, *, renamed: Launch | None) -> Reason:
        start = f"{self.host} launches the kernel {shortened(launch.name)}, which"
        if renamed and renamed.outline != launch.outline:
            cause = f"{start} the device pass names {shortened(renamed.name)}"
            fix = "give it a name that is the same for both compilers"
            return Reason("kernel-name-differs", self.place_of(launch.object), cause, fix)
        cause = f"{start} the device code does not have"
        fix = "do not hide the launch from the device pass, as behind an #if"
        return Reason("kernel-missing", self.place_of(launch.object), cause, fix)

    def unmatched_global(self, variable: Launch) -> Reason:
        cause = (
            f"a device_global or a specialization constant has the type "
            f"{shortened(variable.object_name)}, which could not be matched to one of {self.host}'s"
        )
        fix = "give it a type with a name that is the same for both compilers"
        return Reason("global-unmatched", self.whole_file, cause, fix, is_fault=False)

    def differs(self, difference: Difference, kernel: Launch | None = None) -> Reason:
        """Returns the reason for a layout that differs.

        `kernel` is None for a type to which no kernel's object leads, such as that of a global.
        """
        owner, both = difference.owner, f"{self.host} and the device pass"
        if owner.place:
            cause = f"{both} lay out a lambda differently: {difference.what}"
            place = self.place_of(owner, *([kernel.object] if kernel else []))
            return Reason("captures-differ", place, cause, _LIST_CAPTURES)
        user = f"the kernel {shortened(kernel.name)} reaches" if kernel else "device code uses"
        cause = (
            f"{user} the type "
            f"{shortened(layouts.shown(owner)) or 'of its value'}, which {both} lay out "
            f"differently: {difference.what}"
        )
        fix = "give that type the same definition for both compilers"
        if difference.is_padding:
            fix = "fill the padding in that type and its bases with explicit members"
        place = self.place_of(kernel.object) if kernel else self.whole_file
        return Reason("layout-differs", place, cause, fix)

    def targets_differ(self, kernel: Type) -> Reason:
        cause = "two device targets lay out this kernel's captures differently"
        return Reason("targets-differ", self.place_of(kernel), cause, _LIST_CAPTURES)

    def rejected(self, error: Headline, lines_in_source: Sequence[str], macro: str) -> Reason:
        cause = f"{self.host} rejects this line, which DPC++ accepts ({shortened(error.text)})"
        if lines_in_source and error.file != self.source:
            cause += f", on the way from {self.source}:{lines_in_source[0]}"
        if macro:
            cause += f", after a test of the macro {macro}"
        fix = f"use a newer {self.host}, or move the code that needs it to a file of its own"
        return Reason("host-compiler-error", Place(error.file, error.line, 0), cause, fix)

    @property
    def whole_file(self) -> Place:
        return Place(self.source, 0, 0)

    def place_in_header(self, place: Place) -> Place:
        """Returns the place with the source's path, if it names the source by its base name.

        DPC++'s integration header gives only the base names of files.
        """
        in_source = os.path.basename(self.source) == place.file
        return place._replace(file=self.source) if in_source else place

    def place_of(self, *objects: Type) -> Place:
        """Returns the place of the user's own lambda, inside any wrappers of SYCL's."""
        places = (found.place for held in objects for found in held.reachable() if found.place)
        own = (place for place in places if not place.file.startswith(self.library_folders))
        return next(own, self.whole_file)
