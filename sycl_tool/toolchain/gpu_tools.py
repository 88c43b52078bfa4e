"""Finds the vendors' tools and device libraries that NVIDIA and AMD targets need."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from sycl_tool import process
from sycl_tool.errors import SyclToolError
from sycl_tool.toolchain import probe
from sycl_tool.toolchain.dpcpp import OWN_FOLDER, Dpcpp

# Where `sycl-tool install --with` has put CUDA and ROCm's device libraries.
_CUDA, _ROCM = f"{OWN_FOLDER}/cuda", "lib/amdgcn/bitcode"
_CUDA_PARTS = {"bin": "bin", "nvvm": "nvvm", "include": "targets/x86_64-linux/include"}
_SYSTEM = Path("/usr/local")
_NO_LIBRARIES = ("-nogpulib", "--no-offloadlib")


def options_for(dpcpp: Dpcpp, words: Sequence[str]) -> list[str]:
    """Returns the options that point DPC++ at CUDA and at ROCm's device libraries.

    Each is added only if a target in `words` needs it and `words` do not already name it.
    """
    targets = " ".join(word for word in words if word.startswith("-fsycl-targets="))
    found = []
    if re.search("nvidia|nvptx", targets) and not any(w.startswith("--cuda-path") for w in words):
        found += [f"--cuda-path={path}" for path in _cuda(dpcpp)[:1]]
    is_named = any(word.startswith(("--rocm-", *_NO_LIBRARIES)) for word in words)
    if "amd" in targets and not is_named and (dpcpp.prefix / _ROCM).is_dir():
        found.append(f"--rocm-device-lib-path={dpcpp.prefix / _ROCM}")
    return found


def require_fitting_cuda(jobs: str) -> None:
    """Refuses CUDA 13, which has dropped an option that DPC++ uses.

    `jobs` is the driver's answer to -###.
    """
    for job in probe.parse_jobs(jobs):
        tool = next((word for word in job if word.endswith("fatbinary")), "")
        is_used = any(word.startswith("--image=") for word in job)
        if is_used and shutil.which(tool) and not _takes_image(tool):
            raise SyclToolError(
                f"{tool} is from CUDA 13 or later, with which this DPC++ cannot link. Run "
                "`sycl-tool install --with cuda`, or name a CUDA 12 with --cuda-path."
            )


def hint(said: str) -> str:
    """Returns the command that installs what DPC++ has said to be missing, as a sentence."""
    for name, pattern in (("cuda", "CUDA installation|libdevice"), ("rocm", "ROCm device library")):
        if re.search(f"cannot find ({pattern})", said):
            return f" `sycl-tool install --with {name}` installs what is missing."
    return ""


def lay_out(dpcpp: Dpcpp) -> None:
    """Gives conda's CUDA packages the folders in which clang looks for a toolkit's parts."""
    for name, place in _CUDA_PARTS.items() if (dpcpp.prefix / "nvvm").is_dir() else ():
        link = dpcpp.prefix / _CUDA / name
        link.parent.mkdir(parents=True, exist_ok=True)
        if not link.is_symlink():
            link.symlink_to(f"../../{place}")


def _cuda(dpcpp: Dpcpp) -> list[Path]:
    """Returns the CUDA toolkits to name with --cuda-path, the best first.

    That is the one that sycl-tool installed, or else the system's older ones if its default
    is too new. The list is empty if the default will do.
    """
    if (dpcpp.prefix / _CUDA / "nvvm").is_dir():
        return [dpcpp.prefix / _CUDA]
    default = shutil.which("fatbinary") or shutil.which(_SYSTEM / "cuda/bin/fatbinary")
    if not default or _takes_image(str(default)):
        return []
    others = sorted(_SYSTEM.glob("cuda-*/bin/fatbinary"), reverse=True)
    return [tool.parent.parent for tool in others if _takes_image(str(tool))]


def _takes_image(fatbinary: str) -> bool:
    result = process.run([fatbinary, "--image=profile=sm_80,file=/dev/null", "--version"])
    return "unknown option" not in (result.output + result.messages).lower()
