"""Writes the manual's tables of options and settings from the tables in the code."""

import re
from pathlib import Path

from sycl_tool import settings
from sycl_tool.cmdline import table

DOCS = Path(__file__).parent.parent / "docs"


def pages() -> dict[Path, str]:
    """Returns each page's text, with the rows under its table's heading made anew."""
    options = [
        [route.value, " ".join(f"`{pattern}`" for pattern in patterns.split())]
        for route, patterns in table.TABLE.items()
    ]
    variables = []
    for name, setting in settings.PUBLIC.items():
        default = setting.shown_default or f"`{setting.default}`"
        for_scons = f"`SYCL_{name}`" if setting.is_for_scons else ""
        variables.append([f"`SYCL_TOOL_{name}`", for_scons, default, setting.meaning])
    return {
        DOCS / "flags.md": _with_rows("flags.md", "| Goes to |", options),
        DOCS / "reference.md": _with_rows("reference.md", "| Environment and CMake |", variables),
    }


def _with_rows(name: str, heading: str, rows: list[list[str]]) -> str:
    text = "".join(f"| {' | '.join(cells)} |\n" for cells in rows)
    old = rf"({re.escape(heading)}.*\n\|-.*\n)(\|.*\n)*"
    return re.sub(old, lambda match: match[1] + text, (DOCS / name).read_text())


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
