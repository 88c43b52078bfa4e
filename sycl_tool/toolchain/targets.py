"""The device targets that a DPC++ knows, and the options that ask it for them."""

import os
import re
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from sycl_tool import disk_cache, process
from sycl_tool.errors import SyclToolError
from sycl_tool.formats.target import GPU_TRIPLES, Target
from sycl_tool.toolchain import probe
from sycl_tool.toolchain.dpcpp import Dpcpp

DEFAULT = "spir64"
TRIPLES = ("spir64", "spir64_x86_64", "spir64_gen", *GPU_TRIPLES.values())
# A configuration file may ask for the new offload driver, whose jobs have another form.
OLD_DRIVER = "--no-offload-new-driver"


def known(dpcpp: Dpcpp) -> list[str]:
    """Returns the names of all targets.

    The driver has no list, so it is asked about each GPU that its headers name.
    """
    headers = (dpcpp.include / "sycl/ext/oneapi/experimental").glob("*architecture*")
    text = "".join(os.fsdecode(header.read_bytes()) for header in headers)
    gpus = sorted(set(re.findall(r"\b(?:intel_gpu_[a-z]|nvidia_gpu_sm|amd_gpu_gfx)\w+", text)))
    refused = _refused(dpcpp, gpus)
    return [*TRIPLES, *(gpu for gpu in gpus if gpu not in refused)]


def options_for(dpcpp: Dpcpp, names: Sequence[str]) -> list[str]:
    """Returns the options that ask DPC++ for these targets, and refuses an unknown one.

    An NVIDIA or AMD GPU that DPC++ has no name for is asked for by its triple and
    architecture.
    """
    refused = _refused(dpcpp, [name for name in names if name not in TRIPLES])
    # DPC++ does not mix the two spellings within one vendor's GPUs.
    prefixes = [start for start in GPU_TRIPLES if any(n.startswith(start) for n in refused)]
    spelled, architectures = [], []
    for name in names:
        prefix = next((start for start in prefixes if name.startswith(start)), "")
        spelled.append(GPU_TRIPLES.get(prefix, name))
        own = [f"-Xsycl-target-backend={spelled[-1]}", f"--offload-arch={name[len(prefix) :]}"]
        if name in refused and (not prefix or _ask(dpcpp, spelled[-1:], own).errors):
            choices = textwrap.fill(" ".join(known(dpcpp)), break_on_hyphens=False)
            raise SyclToolError(
                f"unknown SYCL target {name!r}. The known ones are:\n"
                + textwrap.indent(choices, "  ")
            )
        architectures += own if prefix else []
    return [f"-fsycl-targets={','.join(dict.fromkeys(spelled))}", *architectures]


def canonical(dpcpp: Dpcpp, store: disk_cache.Cache, name: str) -> str:
    """Returns the name that a target has in objects.

    An alias of an Intel GPU is resolved, and a triple is cut down to its first field.
    """
    if not name.startswith("intel_gpu_"):
        return name if name.startswith(tuple(GPU_TRIPLES)) else name.split("-")[0]

    def ask() -> str:
        ids = re.search(r"-targets=(sycl-[^,\s]*),host", _ask(dpcpp, [name]).text)
        return Target.from_bundle_id(ids[1]).name if ids else name

    return store.remember(disk_cache.key("canonical", dpcpp.identity, name), ask)


class _Answer(NamedTuple):
    text: str
    errors: list[str]


def _ask(dpcpp: Dpcpp, names: Sequence[str], more: Sequence[str] = ()) -> _Answer:
    words = ["-###", "-fsycl", OLD_DRIVER, f"-fsycl-targets={','.join(names)}", "-nogpulib", *more]
    said = process.run([str(dpcpp.compiler), *words, "-c", "-x", "c++", os.devnull]).messages
    return _Answer(said, probe.driver_errors(said))


def _refused(dpcpp: Dpcpp, names: Sequence[str]) -> list[str]:
    """Returns the names that the driver does not know, or whose GPU its back end has dropped."""
    errors = " ".join(_ask(dpcpp, names).errors) if names else ""
    return [n for n in names if f"'{n}'" in errors or f"ID '{n.partition('_gpu_')[2]}'" in errors]
