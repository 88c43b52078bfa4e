"""Says which of the hooks in include/sycl/handler.hpp fits a version of SYCL's headers."""

from enum import IntEnum

from sycl_tool import files

# Our headers, which stand in front of DPC++'s.
OVERLAY = files.PACKAGE / "dpcpp/include"


class Hook(IntEnum):
    NONE = 0
    UNTIL_2025_1 = 1
    UNTIL_2025_3 = 2
    SINCE_2026 = 3

    @classmethod
    def fitting(cls, handler: bytes) -> "Hook":
        """Only a choice: whether it took hold shows in what the passes make."""
        return next((hook for text, hook in _SIZE_ASSERTIONS if text in handler), cls.NONE)

    @property
    def options(self) -> list[str]:
        return [f"-D__SYCL_TOOL_HOOK={self.value}"] if self else []

    @property
    def can_rearrange(self) -> bool:
        return self is Hook.UNTIL_2025_3


_SIZE_ASSERTIONS = (
    (b"== Info.KernelSize", Hook.SINCE_2026),
    (b"detail::getKernelSize<KernelName>()", Hook.UNTIL_2025_3),
    (b"KI::getKernelSize()", Hook.UNTIL_2025_1),
)
