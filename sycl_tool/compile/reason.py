"""Why a compile took a slower or a less checked route."""

from typing import NamedTuple

from sycl_tool.formats.layouts import Place


class Reason(NamedTuple):
    # It never changes, and docs/report.md lists it.
    id: str
    place: Place
    cause: str
    fix: str
    # False if nothing is known to be wrong, and only a check is missing.
    is_fault: bool = True

    def __str__(self) -> str:
        line = f":{self.place.line}" if self.place.line else ""
        return f"{self.place.file}{line}: {self.cause}"

    def as_record(self) -> dict[str, object]:
        place = {"file": self.place.file, "line": self.place.line}
        return {"id": self.id, "message": self.cause, "fix": self.fix, **place}

    def as_note(self, host: str) -> str:
        return f"{self}, so this file's host code needs DPC++. To keep it on {host}, {self.fix}."

    def as_warning(self) -> str:
        return (
            f"{self}, so nothing proves that host and device agree on this file's kernels. "
            f"To have that checked, {self.fix}."
        )

    def as_refusal(self) -> str:
        return (
            f"{self}, so the kernel would not run, or would get wrong arguments. "
            f"To fix this, {self.fix}."
        )
