"""Reads what DPC++'s device link says, and what it leaves undefined."""

import os
import re
from collections.abc import Sequence

from sycl_tool.formats import spirv
from sycl_tool.formats.parts import Part

_UNDEFINED = re.compile(r"^.*Undefined function (\S+) found in.*\n?", re.MULTILINE)
_CHATTER = re.compile(
    r"^(Platform name|Device name|Driver version|OpenCL (version|program)|Setting target CPU"
    r"|(Compilation|Linking|Device build) (started|done)|Options used by backend|Build succeeded"
    r"|Kernel .* was (successfully|not) vectorized|Done\.|Compilation from IR|\s*$).*\n?",
    re.MULTILINE,
)
# Names that a back end or the run time defines.
_RESERVED = re.compile(r"(_ZN?\d+)?__")


def undefined(said: str, image: bytes | None, parts: Sequence[Part]) -> list[str]:
    """Most of what no part defines is in DPC++'s own libraries, so only their link can tell.

    Only DPC++ since 2025.2 warns, so the image is asked too, or else the back end's failure.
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


def worth_showing(said: str) -> str:
    return _CHATTER.sub("", _UNDEFINED.sub("", said))
