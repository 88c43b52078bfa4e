"""Where sycl-c++ sends a command, and with which options."""

import pytest

from sycl_tool.errors import SyclToolError

from support import write

ABI_PROBE = "/cmake/Modules/CMakeCXXCompilerABI.cpp"


@pytest.mark.parametrize(
    ("line", "handed"),
    [
        ("-O2 -c plain.cpp", "g++ -O2 -c plain.cpp"),
        ("-fsycl --version", "g++ --version"),
        ("-fsycl-help", "icpx -fsycl-help"),
        ("-Xarch_device -O1 -Xarch_host -O2 -c plain.cpp", "g++ -O2 -c plain.cpp"),
        (f"-fsycl -c {ABI_PROBE}", f"g++ -c {ABI_PROBE}"),
        ("-v -fsycl CMakeSYCLCompilerId.sycl", "icpx -fsycl CMakeSYCLCompilerId.sycl"),
    ],
)
def test_a_command_with_nothing_to_offload_is_handed_on(tools, line, handed):
    assert " ".join(tools.drive(line)) == handed


def test_a_project_that_expects_intels_compiler_keeps_its_options_from_gcc(tools):
    tools.fail("g++", "ask about options", "-fintel-only")
    handed = tools.drive("-DSYCL_TOOL_INTEL_ID=on -fintel-only -fPIC -c plain.cpp")
    assert handed == ["g++", "-fPIC", "-c", "plain.cpp"]


def test_an_option_that_neither_compiler_knows_stays_for_gcc_to_refuse(tools):
    tools.fail("-fmisspelled")
    assert "-fmisspelled" in tools.drive("-DSYCL_TOOL_INTEL_ID=on -fmisspelled -c plain.cpp")


def test_an_unknown_option_that_dpcpp_refuses_for_the_device_goes_to_the_host_alone(tools):
    tools.fail("icpx", "ask about options", "-ffuture")
    tools.drive("-fsycl -ffuture -c launches.cpp")
    assert "-ffuture" in tools.ran("host pass")[0]
    assert not any("-ffuture" in command for command in tools.ran("icpx"))


def test_a_sanitizer_that_gcc_lacks_hands_the_whole_command_to_dpcpp(tools, capfd):
    tools.fail("g++", "-fsanitize=memory")
    handed = tools.drive("-fsycl -fsanitize=memory -c launches.cpp")
    assert (handed[0], "-fsanitize=memory" in handed) == ("icpx", True)
    assert "g++ does not know -fsanitize=memory" in capfd.readouterr().err


def test_a_sycl_option_that_dpcpp_does_not_know_fails_a_configure_check(tools):
    tools.fail("-fsycl-nonsense", saying="icpx: error: unknown argument '-fsycl-nonsense'\n")
    with pytest.raises(SyclToolError, match="unknown argument"):
        tools.drive("-fsycl-nonsense -c plain.cpp")


@pytest.mark.parametrize(("listed", "device_passes"), [("sycl/sycl.hpp", 1), ("stdio.h", 0)])
def test_a_c_file_is_sycl_only_if_it_includes_sycl(tools, listed, device_passes):
    write({"launches.c": "#include <sycl/sycl.hpp>\n"})
    tools.change("-MG", stdout=f"x: /{listed}\n".encode())
    tools.drive("-fsycl -c launches.c")
    assert len(tools.ran("device pass")) == device_passes


def test_openmp_offload_names_the_setting_that_it_needs(tools):
    write({"sum.c": ""})
    with pytest.raises(SyclToolError, match=r"sum.c uses OpenMP .* SYCL_TOOL_OPENMP_COMPILER"):
        tools.drive("-fopenmp -fopenmp-targets=x86_64-pc-linux-gnu -c sum.c")


def test_a_missing_host_compiler_is_named(tools):
    with pytest.raises(SyclToolError, match=r"the compiler g\+\+-99 was not found"):
        tools.drive("-fsycl -fsycl-host-compiler=g++-99 -c launches.cpp")


def test_an_unknown_target_lists_the_known_ones(tools):
    tools.fail("-fsycl-targets=spir65", saying="icpx: error: invalid target 'spir65'\n")
    with pytest.raises(SyclToolError, match=r"(?s)unknown SYCL target 'spir65'.*spir64_x86_64"):
        tools.drive("-fsycl -fsycl-targets=spir65 -c launches.cpp")
