"""Names the toolchain's libraries of which a file reads only the parts that it needs."""

from typing import NamedTuple


class Library(NamedTuple):
    # The header that includes all the others.
    top: str
    # How the names of those begin and end.
    starts: tuple[str, ...]
    ends: tuple[str, ...]
    # The headers that every file needs.
    core: tuple[str, ...]
    # A class that it is sure to define. A dump that lacks it has not been understood.
    landmark: tuple[str, ...]

    def has_header(self, name: str) -> bool:
        return self._has_own(name) and name.endswith(self.ends)

    def has_list(self, name: str) -> bool:
        """A list, such as aspects.def, is read in place by each header that includes it."""
        return self._has_own(name) and not name.endswith((".hpp", ".h"))

    def _has_own(self, name: str) -> bool:
        return self.has_file(name) and "/stl_wrappers/" not in name

    def has_file(self, name: str) -> bool:
        return name.startswith(self.starts)


SYCL = Library("sycl/sycl.hpp", ("sycl/",), (".hpp",), ("sycl/detail/core.hpp",), ("sycl", "queue"))
MKL = Library(
    "oneapi/mkl.hpp", ("oneapi/mkl/", "mkl"), (".hpp", ".h"), (), ("oneapi", "mkl", "exception")
)
