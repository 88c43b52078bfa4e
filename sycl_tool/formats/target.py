"""Names a device target, as bundles, offload binaries and command lines each spell it."""

from typing import NamedTuple

SYCL, OPENMP = "sycl", "openmp"
# The one target that the run time compiles and links.
JIT = "spir64"
# DPC++ also knows these GPUs by a triple, with the architecture as an option for the back end.
GPU_TRIPLES = {"nvidia_gpu_": "nvptx64-nvidia-cuda", "amd_gpu_": "amdgcn-amd-amdhsa"}
_GPU_PREFIXES = {"spir64_gen": "intel_gpu_", "nvptx64": "nvidia_gpu_", "amdgcn": "amd_gpu_"}


class Target(NamedTuple):
    language: str
    triple: str
    arch: str = ""

    @classmethod
    def from_bundle_id(cls, text: str) -> "Target":
        language, _, rest = text.partition("-")
        pieces = rest.split("-", 3)
        if pieces[0] in _GPU_PREFIXES and len(pieces) == 4:
            return cls(language, "-".join(pieces[:3]), pieces[3].lstrip("-"))
        return cls(language, rest.rstrip("-"))

    @property
    def bundle_id(self) -> str:
        return "-".join(filter(None, self))

    @property
    def machine(self) -> str:
        return self.triple.split("-")[0]

    @property
    def name(self) -> str:
        """Returns the name as -fsycl-targets or -fopenmp-targets takes it."""
        if self.language == SYCL and self.arch and self.machine in _GPU_PREFIXES:
            return _GPU_PREFIXES[self.machine] + self.arch
        return self.triple.removesuffix("-unknown-unknown")

    def answers_to(self, name: str) -> bool:
        return name in (self.name, self.triple, self.machine)
