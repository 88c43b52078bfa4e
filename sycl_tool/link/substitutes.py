"""Makes a link read edited copies of some of its objects. The user's files stay as they are."""

import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from sycl_tool.cmdline.command import Command, Option, parse_options
from sycl_tool.cmdline.table import Route
from sycl_tool.formats import inputs
from sycl_tool.formats.fat import Binary
from sycl_tool.link.host_side import HostLink
from sycl_tool.link.selection import Selection
from sycl_tool.toolchain import binutils
from sycl_tool.workspace import Workspace

# What to do if a file has a copy, and the link reads it all the same.
FIX = "Name it on the command line, by its path or with -l, and not in a linker script."


def substituted(link: HostLink, edited: Mapping[Binary, bytes]) -> HostLink:
    """Returns the link with each file that holds one of these objects replaced by a copy."""
    by_file: dict[str, dict[tuple[str | None, int], bytes]] = defaultdict(dict)
    for binary, data in edited.items():
        item = binary.input
        by_file[item.path][item.member, item.view.start] = data
    command, labels, replaced = link.command, dict(link.labels), list(link.replaced)
    for path, members in by_file.items():
        copy = _copy(link.workspace, path, members)
        command = _reading(command, path, copy)
        labels[str(copy)] = labels.get(path, path)
        replaced.append(path)
    return link._replace(command=command, labels=labels, replaced=tuple(replaced))


def still_taken(link: HostLink, selection: Selection) -> Binary | None:
    """Returns an object that the link takes from the user's file, although that has a copy."""
    replaced = set(map(os.path.realpath, link.replaced))
    return next((b for b in selection.taken if os.path.realpath(b.input.path) in replaced), None)


def _copy(workspace: Workspace, path: str, edited: Mapping[tuple[str | None, int], bytes]) -> Path:
    copy = workspace.folder("substitute") / os.path.basename(path)
    if not inputs.is_archive(path):
        copy.write_bytes(edited[None, 0])
        return copy
    members = []
    for item in inputs.open_inputs(path):
        # Each has a folder, since two members may have one name.
        members.append(workspace.folder("member") / os.path.basename(item.member or ""))
        members[-1].write_bytes(edited.get((item.member, item.view.start)) or item.view.all())
    words = workspace.shortened([str(member) for member in members])
    workspace.run([binutils.find("ar"), "qcsD", str(copy), *words]).check("ar")
    return copy


def _reading(command: Command, path: str, copy: Path) -> Command:
    def redirected(word: str) -> str:
        return str(copy) if os.path.isfile(word) and os.path.samefile(word, path) else word

    # For a library that the linker searches for, the copy's folder comes first.
    options = list(parse_options([f"-L{copy.parent}"]))
    for option in command.options:
        if option.route is Route.INPUT:
            word = redirected(option.value)
            options.append(Option(Route.INPUT, option.name, word, (word,)))
        elif option.name == "-Wl,":
            options += parse_options(["-Wl," + ",".join(map(redirected, option.value.split(",")))])
        elif option.name == "-Xlinker":
            options += parse_options(["-Xlinker", redirected(option.value)])
        else:
            options.append(option)
    return Command(tuple(options), command.given, None)
