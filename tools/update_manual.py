"""Writes the manual's tables of options, settings and reasons from the tables in the code."""

import re
from pathlib import Path
from textwrap import fill

from sycl_tool import settings
from sycl_tool.cmdline import table
from sycl_tool.reasons import Group, Why

DOCS = Path(__file__).parent.parent / "docs"
_OPTIONS_HEADING = "## All options\n"
_REASON_HEADINGS = {
    Group.FALLBACK: "| Id | Cause | To stay on your compiler |",
    Group.NO_HEADER: "| Id | Cause | Fix |",
    Group.MESSAGE: "| Id | Cause | To avoid it |",
}


def pages() -> dict[Path, str]:
    """Returns each page's text, with the rows under its table's heading made anew."""
    variables = []
    for name, setting in settings.PUBLIC.items():
        default = setting.shown_default or f"`{setting.default}`"
        variables.append([f"`SYCL_TOOL_{name}`", f"`SYCL_{name}`", default, setting.meaning])
    report = (DOCS / "report.md").read_text()
    for group, heading in _REASON_HEADINGS.items():
        rows = [_reason_row(why) for why in Why if why.value.group is group]
        report = _with_rows(report, heading, rows)
    return {
        DOCS / "report.md": report,
        DOCS / "flags.md": _with_options((DOCS / "flags.md").read_text()),
        DOCS / "reference.md": _with_rows(
            (DOCS / "reference.md").read_text(), "| Environment and CMake |", variables
        ),
    }


def _with_options(page: str) -> str:
    """Makes the page's last section anew, with a paragraph of options for each route."""
    text = page.partition(_OPTIONS_HEADING)[0] + _OPTIONS_HEADING
    for route, patterns in table.TABLE.items():
        options = " ".join(f"`{pattern}`" for pattern in patterns.split())
        text += f"\n### To {route.value}\n\n{fill(options, 120, break_on_hyphens=False)}\n"
    return text


def _reason_row(why: Why) -> list[str]:
    clauses = (why.value.cause, why.value.fix)
    return [f"`{why.id}`", *(clause.replace("<", "&lt;") for clause in clauses)]


def _with_rows(page: str, heading: str, rows: list[list[str]]) -> str:
    text = "".join(f"| {' | '.join(cells)} |\n" for cells in rows)
    old = rf"({re.escape(heading)}.*\n\|-.*\n)(\|.*\n)*"
    return re.sub(old, lambda match: match[1] + text, page)


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
