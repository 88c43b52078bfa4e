"""Tells from a source's scans what to expect of its device code.

Only `is_certain` bears on the result, and it errs towards a device pass that is not needed. For any
other file, the host object shows whether it has device code.
"""

import os
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from sycl_tool import files, records
from sycl_tool.cmdline.command import Stage
from sycl_tool.compile.scan import hidden_launches
from sycl_tool.compile.scan.scan import Origin, Scan, real_path
from sycl_tool.compile.scan.scans import Scans
from sycl_tool.compile.unit import Unit

_LAUNCHES = (
    "parallel_for", "parallel_for_work_group", "single_task", "nd_launch", "launch_grouped",
    "launch_task", "get_kernel_id",
)  # fmt: skip
# What SYCL_EXTERNAL and the properties of functions expand to.
_ATTRIBUTES = (
    "sycl_device", "sycl_external", "sycl_kernel", "sycl_global_var", "__sycl_detail__",
    "__sycl_device__", "device_indirectly_callable",
)  # fmt: skip
_VARIABLE = "device_global"
_FREE_FUNCTION = "add_ir_attributes_function"
_PIPE = re.compile(r"pipe\s*<")
_SYCL_IN_SOURCE = re.compile(rb"SYCL_EXTERNAL|__SYCL_DEVICE_ONLY__|sycl[/.:]")
# Behind a library's function, a kernel is mostly a lambda that captures by copy.
_LIKE_A_LAUNCH = re.compile(rf"\[\s*=|\b(?:{'|'.join(_LAUNCHES)})\s*[(<]")


class Outlook(NamedTuple):
    # The device pass runs, whatever the host object shows.
    is_certain: bool = False
    # It names device_global, and so the host object is searched for one.
    may_have_variables: bool = False
    # The guesses. Whether to have the debug information for the checks in the first host pass,
    is_possible: bool = False
    # whether to start the device pass beside that,
    is_likely: bool = False
    # and whether the host pass should wait for the text that DPC++ generates.
    needs_generated_text: bool = False
    # Whether only its headers could launch, and no earlier compile tells if they do.
    is_open: bool = False


def outlook(scans: Scans, unit: Unit) -> Outlook:
    host = scans.host
    has_code = any(_has_device_functions(one) or _hides_code(one, host) for one in scans.device)
    if not any(scan.includes_sycl for scan in (host, *scans.device)):
        has_code = has_code or any(_may_hide_sycl(scan, host) for scan in scans.device)
        return Outlook(is_certain=has_code, is_possible=has_code, is_likely=has_code)
    names_variables, needs_text = _VARIABLE in scans.words, _needs_generated_text(scans)
    is_certain = has_code or needs_text or not _host_object_can_tell(scans, unit)
    guess = Outlook(True, is_possible=True, is_likely=True) if is_certain else _guess(scans, unit)
    return guess._replace(
        may_have_variables=names_variables,
        is_possible=guess.is_possible or names_variables,
        needs_generated_text=needs_text or (names_variables and guess.is_likely),
    )


def _host_object_can_tell(scans: Scans, unit: Unit) -> bool:
    if any(scan.failed for scan in (scans.host, *scans.device)) or not scans.host.run.has_slots:
        return False
    is_whole = not unit.is_half and unit.stage is not Stage.CHECK
    return is_whole and scans.passes.settings.shortcuts


def _guess(scans: Scans, unit: Unit) -> Outlook:
    is_named = not scans.words.isdisjoint(_LAUNCHES)
    is_written = is_named and bool(_LIKE_A_LAUNCH.search(scans.host.code[scans.host.tree]))
    record = records.of(scans.passes.settings, unit.output)
    if record and record["compiles"] and not record["link"]:
        had_device_code = record["compiles"][0]["has_device_code"]
        return Outlook(is_possible=is_written or had_device_code, is_likely=had_device_code)
    if is_written or not is_named:
        return Outlook(is_possible=is_written, is_likely=is_written)
    return Outlook(is_possible=not hidden_launches.are_rare(scans.host), is_open=True)


def _has_device_functions(scan: Scan) -> bool:
    # SYCL's own headers only declare them, or define inline ones.
    toolchain = real_path(scan.workspace.dpcpp.include) + "/sycl/"
    attributes = scan.words.intersection(_ATTRIBUTES)
    for file, code in scan.code.items() if attributes else ():
        if not f"{real_path(os.path.dirname(file.path))}/".startswith(toolchain):
            for statement in _statements_up_to(code, attributes):
                if "__attribute__" in statement or "[[" in statement:
                    return True
    return False


def _statements_up_to(code: str, words: Collection[str]) -> Iterator[str]:
    for word in words:
        # A pattern that starts with a literal is far faster.
        for match in re.finditer(rf"{word}\b(?<!\w{word})", code):
            start = max(code.rfind(end, 0, match.start()) for end in ";{}")
            yield code[start + 1 : match.start()]


def _hides_code(device: Scan, host: Scan) -> bool:
    """Says whether the device pass reads launches or variables that the host pass does not."""

    def count(scan: Scan, word: str) -> int:
        return sum(code.count(word) for code in scan.code.values())

    named = device.words.intersection((*_LAUNCHES, _VARIABLE)) if device.includes_sycl else ()
    return any(count(device, word) > count(host, word) for word in named)


def _may_hide_sycl(device: Scan, host: Scan) -> bool:
    """DPC++ cannot read the source, but it may be plain C++ that only the host compiler accepts."""
    paths = (file.path for file in host.files_of(Origin.USER)) if device.failed else ()
    return any(_SYCL_IN_SOURCE.search(files.contents(path)) for path in paths)


def _needs_generated_text(scans: Scans) -> bool:
    if not scans.words.isdisjoint(("specialization_id", _FREE_FUNCTION)):
        return True
    host = scans.host
    # With no optimization, a compiler emits the variables that nothing uses.
    is_optimized = "__OPTIMIZE__" in host.passes.host_facts.macros
    if _VARIABLE in scans.words and (_VARIABLE in host.code[host.tree] or not is_optimized):
        return True
    codes = host.code.values() if "pipe" in scans.words else ()
    return any(map(_PIPE.search, codes))
