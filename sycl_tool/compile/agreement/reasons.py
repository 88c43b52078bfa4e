"""Why a file's host pass must leave the user's compiler, in the words that the user reads."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sycl_tool.compile import diagnostics
from sycl_tool.dpcpp import layout
from sycl_tool.dpcpp.integration import GENERATED, Kernel
from sycl_tool.dpcpp.layout import Layout, Place

_LIST_CAPTURES = "list the lambda's captures, as in [a, b], and leave out constants"


class Reason(NamedTuple):
    place: str
    cause: str
    remedy: str


class Judge:
    def __init__(self, source: str, host: str, sycl_folders: Sequence[str]) -> None:
        self._source = source
        self._host = host
        self._sycl_folders = tuple(sycl_folders)

    def before_compiling(self, kernels: Sequence[Kernel], *, hooked: bool) -> Reason | None:
        # A wrapper from SYCL's headers has the same reason as the kernel in it, and a worse place.
        for kernel in sorted(kernels, key=lambda kernel: "sycl::detail::" in kernel.spelling):
            place = self._place(kernel)
            if kernel.esimd:
                return Reason(place, "this kernel uses ESIMD", "move it to a file of its own")
            if not kernel.nameable and "(lambda" in kernel.spelling:
                remedy = "name it, as in parallel_for<class MyKernel>(...)"
                return Reason(place, "this kernel is an unnamed lambda", remedy)
            if not kernel.nameable:
                cause = "this kernel's type is local to a function"
                return Reason(place, cause, "declare the type in a namespace, or name the kernel")
            if not hooked or not kernel.layout or not kernel.layout.complete:
                return self._unverifiable(place)
        return None

    def after_failure(self, kernels: Sequence[Kernel], messages: str) -> Reason | None:
        """None for an ordinary error, which is the user's to see."""
        errors = diagnostics.errors(messages)
        ours = [e for e in errors if e.file == GENERATED or e.file.startswith(self._sycl_folders)]
        if not errors or errors[0] not in ours or "-Werror" in errors[0].text:
            return None
        if mismatch := layout.MISMATCH.search(" ".join(error.text for error in ours)):
            return self._differs(kernels[int(mismatch[1])], int(mismatch[2]))
        lines = re.findall(rf"{re.escape(self._source)}:(\d+)", diagnostics.plain(messages))
        place = f"{self._source}:{lines[0] if lines else 1}"
        if ours[0].file == GENERATED:
            return self._unverifiable(place)
        cause = f"{self._host} cannot compile this use of SYCL's headers ({ours[0].text})"
        return Reason(place, cause, "move that code to a file of its own")

    def compare(self, kernels: Sequence[Kernel], host: dict[int, Layout]) -> Reason | None:
        for kernel in kernels:
            theirs = host.get(layout.name_hash(kernel.name))
            if kernel.layout and theirs:
                number = layout.first_difference(kernel.layout, theirs)
                if number is not None:
                    return self._differs(kernel, number)
        return None

    def _differs(self, kernel: Kernel, number: int) -> Reason:
        captures = kernel.layout.captures if kernel.layout else []
        if number < len(captures):
            cause = f"{self._host} orders this kernel's captures differently from the device pass"
            return Reason(self._place(kernel, captures[number].place), cause, _LIST_CAPTURES)
        cause = f"{self._host} gives this kernel's object another size than the device pass"
        return Reason(self._place(kernel), cause, _LIST_CAPTURES)

    def _unverifiable(self, place: str) -> Reason:
        cause = f"this kernel's layout under {self._host} cannot be checked"
        return Reason(place, cause, "name the kernel, and capture plain variables")

    def _place(self, kernel: Kernel, *preferred: Place) -> str:
        lambdas = reversed(kernel.layout.lambdas) if kernel.layout else ()
        for place in (*preferred, *lambdas):
            if not place.file.startswith(self._sycl_folders):
                return f"{place.file}:{place.line}"
        in_source = self._source.rpartition("/")[2] == kernel.place.file
        return f"{self._source if in_source else kernel.place.file}:{kernel.place.line}"
