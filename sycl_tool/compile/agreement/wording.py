"""Why a file's host code must leave the user's compiler, in the words that the user reads."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from sycl_tool.compile.agreement import layout_check
from sycl_tool.compile.agreement.layout_check import Difference
from sycl_tool.compile.agreement.pairing import Launch
from sycl_tool.compile.passes.diagnostics import Headline
from sycl_tool.errors import shortened
from sycl_tool.formats.layouts import Place, Type
from sycl_tool.reasons import Reason, Why

# The errors that a later g++ may no longer give.
_NEWER_HELPS = re.compile(
    r"sorry, unimplemented|internal compiler error|_Float\d+|__bf16|__builtin_bit_cast"
    r"|is not a member of .std|^\w+: No such file"
)
_NEWER_KNOWS = ("-std=", "-m")


class Wording(NamedTuple):
    """Makes the reasons of one source file."""

    source: str
    host: str
    # The folders of our headers and SYCL's. A place in one of those does not help the user.
    library_folders: tuple[str, ...]

    def esimd(self, place: Place) -> Reason:
        return Why.ESIMD.at(self.place_in_header(place))

    def unknown_option(self, option: str) -> Reason:
        cause = f"{self.host} does not know the option {option}"
        fix = f"use a newer {self.host}" if option.startswith(_NEWER_KNOWS) else ""
        return Why.UNKNOWN_OPTION.at(self.whole_file, cause, fix)

    def unchecked(self, place: Place) -> Reason:
        return Why.UNSUPPORTED_DPCPP.at(place)

    def unchecked_globals(self) -> Reason:
        cause = (
            "the type of a device_global or a specialization constant cannot be checked with this "
            "version of DPC++"
        )
        return Why.UNSUPPORTED_DPCPP.at(self.whole_file, cause)

    def unreadable(self, error: object) -> Reason:
        cause = f"the kernels' arguments cannot be checked in {self.host}'s object ({error})"
        return Why.UNREADABLE_OBJECT.at(self.whole_file, cause)

    def unreadable_name(self, name: str, place: Place) -> Reason:
        cause = f"c++filt cannot read the kernel's name {shortened(name)}"
        return Why.UNREADABLE_NAME.at(place, cause)

    def look_alikes(self, launch: Launch) -> Reason:
        cause = (
            f"the kernel {shortened(launch.name)} cannot be told from another that is written "
            "at the same place"
        )
        return Why.LOOK_ALIKES.at(self.place_of(launch.object), cause)

    def no_kernel(self, launch: Launch, *, renamed: Launch | None) -> Reason:
        start = f"{self.host} launches the kernel {shortened(launch.name)}, which"
        if renamed and renamed.outline != launch.outline:
            cause = f"{start} the device pass names {shortened(renamed.name)}"
            return Why.KERNEL_NAME_DIFFERS.at(self.place_of(launch.object), cause)
        cause = f"{start} the device code does not have"
        return Why.KERNEL_MISSING.at(self.place_of(launch.object), cause)

    def unmatched_global(self, variable: Launch) -> Reason:
        cause = (
            f"a device_global or a specialization constant has the type "
            f"{shortened(variable.object_name)}, which could not be matched to one of {self.host}'s"
        )
        return Why.GLOBAL_UNMATCHED.at(self.whole_file, cause)

    def differs(self, difference: Difference, kernel: Launch | None = None) -> Reason:
        """Returns the reason for a layout that differs.

        `kernel` is None for a type to which no kernel's object leads, such as that of a global.
        """
        owner, both = difference.owner, f"{self.host} and the device pass"
        if owner.place:
            cause = f"{both} lay out a lambda differently: {difference.what}"
            place = self.place_of(owner, *([kernel.object] if kernel else []))
            return Why.CAPTURES_DIFFER.at(place, cause)
        user = f"the kernel {shortened(kernel.name)} reaches" if kernel else "device code uses"
        cause = (
            f"{user} the type "
            f"{shortened(layout_check.shown(owner)) or 'of its value'}, which {both} lay out "
            f"differently: {difference.what}"
        )
        fix = ""
        if difference.is_padding:
            fix = "fill the padding in that type and its bases with explicit members"
        place = self.place_of(kernel.object) if kernel else self.whole_file
        return Why.LAYOUT_DIFFERS.at(place, cause, fix)

    def targets_differ(self, kernel: Type) -> Reason:
        return Why.TARGETS_DIFFER.at(self.place_of(kernel))

    def rejected(self, error: Headline, lines_in_source: Sequence[str], macro: str) -> Reason:
        cause = f"{self.host} rejects this line, which DPC++ accepts ({shortened(error.text)})"
        if lines_in_source and error.file != self.source:
            cause += f", on the way from {self.source}:{lines_in_source[0]}"
        if macro:
            cause += f", after a test of the macro {macro}"
        fix = ""
        if _NEWER_HELPS.search(error.text):
            fix = f"use a newer {self.host}, or move the code that needs it to a file of its own"
        return Why.HOST_COMPILER_ERROR.at(Place(error.file, error.line, 0), cause, fix)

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
        for held in objects:
            for found in held.reachable():
                if found.place and not found.place.file.startswith(self.library_folders):
                    return found.place
        return self.whole_file
