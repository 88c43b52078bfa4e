"""Turns groups of SYCL parts into host objects that hold and register their images."""

import functools
import json
import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from sycl_tool import disk_cache, files, jobserver
from sycl_tool.dpcpp import device_link, jobs, virtual_functions
from sycl_tool.errors import SyclToolError
from sycl_tool.formats import fat
from sycl_tool.formats.inputs import BUNDLE_PREFIX
from sycl_tool.formats.parts import BITCODE, Part
from sycl_tool.formats.target import Target
from sycl_tool.link import omitted_kernels
from sycl_tool.link.groups import Group
from sycl_tool.toolchain import gpu_tools, probe
from sycl_tool.workspace import Workspace

_KIND = "images"
# Back ends that the driver finds on PATH, and variables that they read.
_BACK_ENDS = ("ocloc", "opencl-aot", "ptxas")
_VARIABLES = ("IGC_", "CL_CONFIG_", "SYCL_PROGRAM_", "OCL_ICD_")
# These ask for files beside the image, which the cache does not keep.
_SIDE_EFFECTS = ("-fsycl-dump-device-code", "-save-offload-code")


class GroupImage(NamedTuple):
    # None if the device link failed for want of functions.
    path: Path | None
    undefined: list[str]


def build(workspace: Workspace, groups: Sequence[Group]) -> list[GroupImage]:
    store = workspace.cache
    tools = [files.stamp(shutil.which(name) or name) for name in _BACK_ENDS]
    variables = sorted(item for item in os.environ.items() if item[0].startswith(_VARIABLES))
    # By content, so that a cache which is restored beside a new install still serves.
    identity = [*map(store.content_of, (*workspace.dpcpp.identity, *tools)), variables]
    plan_for = functools.cache(partial(jobs.ask_for_link, workspace))
    plans = [plan_for(group.name, tuple(chain(*group.options))) for group in groups]
    names = [_key(identity, plan, group) for plan, group in zip(plans, groups, strict=True)]
    is_fresh = any(option[0].startswith(_SIDE_EFFECTS) for g in groups for option in g.options)
    stored = {name: None if is_fresh else store.get(_KIND, name) for name in names}
    for data in stored.values():
        store.count(_KIND, hit=data is not None)
    tasks = {
        name: partial(_link_and_store, workspace, name, plan, group)
        for name, plan, group in zip(names, plans, groups, strict=True)
        if stored[name] is None
    }
    linked = jobserver.run_all(list(tasks.values()), workspace.settings.jobs)
    stored.update(zip(tasks, linked, strict=True))
    if tasks:
        store.trim()
    folder = workspace.folder("images")
    found = []
    for index, (name, group) in enumerate(zip(names, groups, strict=True)):
        head, _, image = (stored[name] or b"").partition(b"\n")
        undefined, report = json.loads(head)
        sys.stderr.write(report)
        path = folder / f"sycl-images-{index}.o"
        path.write_bytes(image and omitted_kernels.accounted_for(workspace, group, image))
        found.append(GroupImage(path if image else None, undefined))
    return found


def script_for_last_place(targets: Iterable[Target]) -> str:
    """Returns a linker script that puts the images last. Each target keeps a section of its own."""
    rules = "".join(
        f"  {BUNDLE_PREFIX}{name} : {{ *({BUNDLE_PREFIX}{name}) }}\n"
        for name in sorted({f"{target.language}-{target.machine}" for target in targets})
    )
    return f"SECTIONS {{\n{rules}}} INSERT AFTER .bss;\n"


def _key(identity: object, plan: jobs.LinkPlan, group: Group) -> str:
    members = [
        (part.digest, linkages, part.new_names, part.is_apart) for part, linkages in group.members
    ]
    # Without -march, code for the CPU is tuned to the one that links it.
    machine = probe.processor() if group.target.machine == "spir64_x86_64" else ""
    return disk_cache.key(identity, group.target, plan, members, machine)


def _link_and_store(workspace: Workspace, name: str, plan: jobs.LinkPlan, group: Group) -> bytes:
    """Links one group's device code, and caches the result if the link made an image.

    Returns one line of JSON, with the undefined functions and the back end's messages,
    followed by the image.
    """
    folder = workspace.folder("group")
    carriers = []
    for index, part in enumerate(_merged(workspace, group, folder)):
        carriers.append(folder / f"part-{index}.o")
        carriers[-1].write_bytes(fat.carrier([part]))
    output = folder / "images.o"
    command = [str(workspace.dpcpp.compiler), *plan.options]
    result = workspace.run([*command, *map(str, carriers), "-o", str(output)], step="device link")
    said = result.output + result.messages
    image = None if result.code or not output.exists() else output.read_bytes()
    undefined = device_link.undefined(said, image, [member.part for member in group.members])
    if image is None and not undefined:
        origins = ", ".join(dict.fromkeys(member.part.origin for member in group.members))
        raise SyclToolError(
            f"the device link of {origins} for {group.target.name} failed:\n"
            + device_link.worth_showing(said).rstrip()
            + gpu_tools.hint(said)
        )
    head = json.dumps([undefined, "" if image is None else device_link.worth_showing(said)])
    data = head.encode() + b"\n" + virtual_functions.with_ended_names(image or b"")
    if image is not None:
        workspace.cache.put(_KIND, name, data)
    return data


def _merged(workspace: Workspace, group: Group, folder: Path) -> list[Part]:
    """Returns the group's parts, with all bitcode joined in one.

    The driver spends a tenth of a second on each input.
    """
    parts = [Part(group.target, member.data, member.part.origin) for member in group.members]
    modules = [part for part in parts if part.encoding == BITCODE]
    if len(modules) < 2:
        return parts
    paths = [folder / f"{index}.bc" for index in range(len(modules))]
    for path, part in zip(paths, modules, strict=True):
        path.write_bytes(part.data)
    merged = folder / "merged.bc"
    arguments = workspace.shortened([*map(str, paths), "--suppress-warnings", "-o", str(merged)])
    result = workspace.run([workspace.dpcpp.tool("llvm-link"), *arguments])
    if result.code:
        said = result.messages.rstrip()
        for path, part in zip(paths, modules, strict=True):
            said = said.replace(str(path), part.origin)
        raise SyclToolError(f"device code is damaged, or is from a newer compiler:\n{said}")
    others = [part for part in parts if part.encoding != BITCODE]
    return [replace(modules[0], data=merged.read_bytes()), *others]
