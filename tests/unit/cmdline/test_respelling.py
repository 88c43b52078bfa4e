"""Intel's options in other words, or left to DPC++."""

import pytest

from sycl_tool.cmdline import respelling
from sycl_tool.cmdline.command import Command, words_of
from sycl_tool.cmdline.table import TABLE, Route
from sycl_tool.errors import OwnLimitError


def respelled(text):
    command = respelling.for_gcc(respelling.for_sycl(Command.parse(["-fsycl", *text.split()])))
    return " ".join(words_of(command.options)[1:])


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        (
            "-xSAPPHIRERAPIDS -xHost -xCORE-AVX512",
            "-march=sapphirerapids -march=native -march=skylake-avx512",
        ),
        ("-xAVX2 -xSSE4.1", "-march=haswell -march=core2 -msse4.1"),
        ("-qopenmp -fopenmp=libomp", "-fopenmp -fopenmp"),
        ("-fno-sycl-rdc -O2", "-O2"),
        (
            "--offload-arch=sm_80,gfx90a --offload-arch=pvc",
            "-fsycl-targets=nvidia_gpu_sm_80,amd_gpu_gfx90a,intel_gpu_pvc",
        ),
        (
            "-fsycl-targets=spir64,nvptx64-nvidia-cuda --offload-arch=sm_80",
            "-fsycl-targets=spir64,nvidia_gpu_sm_80",
        ),
        (
            "--offload-arch=broadwell",
            "-Xsycl-target-backend=spir64_x86_64 -march=bdw -fsycl-targets=spir64_x86_64",
        ),
        (
            "-Xoffload-linker-spir64 -a -Xoffload-linker -b",
            "-Xsycl-target-linker=spir64 -a -Xsycl-target-linker -b",
        ),
    ],
)
def test_respellings(given, wanted):
    assert respelled(given) == wanted


@pytest.mark.parametrize("pattern", TABLE[Route.WHOLE_COMMAND].split())
def test_some_options_leave_the_whole_command_to_dpcpp(pattern):
    option = pattern.rstrip("*")
    with pytest.raises(OwnLimitError, match=option):
        respelled(option)


@pytest.mark.parametrize("pattern", TABLE[Route.RESPELLED].split())
def test_no_option_is_left_to_respell(pattern):
    given = pattern.replace("*^", " -a").replace("*", "sm_80")
    assert not Command.parse(respelled(given).split()).routed(Route.RESPELLED)
