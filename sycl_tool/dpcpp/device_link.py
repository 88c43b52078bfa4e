"""Reads what DPC++'s device link says, and finds what it leaves undefined or out."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from sycl_tool.formats import spirv
from sycl_tool.formats.parts import SPIRV, Part
from sycl_tool.workspace import Workspace

_UNDEFINED = re.compile(r"^.*Undefined function (\S+) found in.*\n?", re.MULTILINE)
_CHATTER = re.compile(
    r"^(Platform name|Device name|Driver version|OpenCL (version|program)|Setting target CPU"
    r"|(Compilation|Linking|Device build) (started|done)|Options used by backend|Build succeeded"
    r"|Kernel .* was (successfully|not) vectorized|Done\.|Compilation from IR|"
    r".*-Rdebug-disables-optimization|\s*$).*\n?",
    re.MULTILINE,
)
# Names that a back end or the run time defines.
_RESERVED = re.compile(r"(_ZN?\d+)?__")


def undefined(said: str, image: bytes | None, parts: Sequence[Part]) -> list[str]:
    """Returns the device functions that the link left undefined.

    Most functions that no part defines are in DPC++'s own libraries, so only the link can
    tell. DPC++ warns of them in its output, `said`, only since 2025.2. So the image's
    imports are searched too, or the error messages if there is no image.
    """
    defined = {name for part in parts for name in part.defines}
    needed = {name for part in parts for name in part.needs} - defined
    names = sorted(name for name in needed if not _RESERVED.match(name))
    if image is None:
        words = set(re.findall(r"[\w$.]+", said))
        left = [name for name in names if name in words]
    else:
        left = [name for name in names if spirv.import_of(os.fsencode(name)) in image]
    # It warns of virtual functions too, which it has put into images of their own.
    warned = (name for name in _UNDEFINED.findall(said) if name not in defined)
    return list(dict.fromkeys([*warned, *left]))


def as_bitcode(workspace: Workspace, part: Part) -> Path:
    """Writes the part into a new folder, as LLVM bitcode."""
    module = workspace.folder("module") / "part"
    module.write_bytes(part.data)
    if part.encoding != SPIRV:
        return module
    command = [workspace.dpcpp.tool("llvm-spirv"), "-r", "--spirv-preserve-auxdata", str(module)]
    workspace.run([*command, "-o", f"{module}.bc"]).check("llvm-spirv")
    return module.with_suffix(".bc")


def unfit_kernels(workspace: Workspace, part: Part) -> list[str]:
    """Returns the kernels that DPC++'s own table of devices rules out for the part's target."""
    module = as_bitcode(workspace, part)
    folder, tool = module.parent, workspace.dpcpp.tool
    every, fit = folder / "every.table", folder / "fit.table"
    # It sorts kernels into modules by what they need, and lists for a target those that fit it.
    command = [tool("sycl-post-link"), "-split=source", "-symbols", str(module)]
    command += ["-o", str(every), "-o", f"{part.target.name},{fit}"]
    workspace.run(command).check("sycl-post-link")
    return sorted(_symbols_in(every) - _symbols_in(fit))


def _symbols_in(table: Path) -> set[str]:
    """Returns the symbols of all modules in sycl-post-link's table.

    After its heading, each row ends with the file that lists one module's symbols.
    """
    lists = (os.fsdecode(row.rpartition(b"|")[2]) for row in table.read_bytes().splitlines()[1:])
    return {name for path in lists for name in os.fsdecode(Path(path).read_bytes()).split()}


def worth_showing(said: str) -> str:
    return _CHATTER.sub("", _UNDEFINED.sub("", said))
