"""CMake projects, ours and those written for other set-ups."""

import json
import re
import shutil
from pathlib import Path

import pytest

from support import (
    FUNCTION,
    NO_CACHE,
    PROJECTS,
    ROOT,
    STRICT,
    TOOLCHAIN,
    TOOLS,
    archive,
    check_in_editor,
    copy_project,
    found_dpcpp,
    host_compiler_of,
    kernel_source,
    main_source,
    need,
    output_of,
    record_of,
    run,
    script,
    targets_of,
    write,
)

START = "cmake_minimum_required(VERSION 3.25)\nproject(p CXX)\n"
PIC = "-DCMAKE_CXX_FLAGS=-fPIC"  # As in the other tests, so that one precompiled header serves.
LIBRARY = "add_library(k STATIC k.cpp)\n"
PROGRAM = "add_executable(app main.cpp)\ntarget_link_libraries(app PRIVATE k)\n"


def configure(*options, toolchain=TOOLCHAIN, generator="Ninja", cmake="cmake", **more):
    return run(cmake, "-B", "build", "-G", generator, toolchain, *options, **more)


def build(*options, cmake="cmake", **more):
    return run(cmake, "--build", "build", *options, **more).said


def object_of(name):
    return next(Path("build").glob(f"**/{name}.o"))


def small_project(text, source=FUNCTION):
    write({"CMakeLists.txt": START + text, "k.cpp": source, "main.cpp": main_source("one")})


def test_the_heat_sample_under_make_and_cmake_3_25():
    cmake = need("/usr/bin/cmake")
    copy_project(ROOT / "samples/heat")
    bare = {"PATH": "/usr/bin:/bin", **NO_CACHE}
    configure(generator="Unix Makefiles", cmake=cmake, env=bare)
    build("-j2", cmake=cmake, env=bare)
    assert output_of("build/heat").endswith(": ok")
    assert host_compiler_of(object_of("solver.cpp"))[0].isdigit()
    assert not re.search("Building|Linking", build(cmake=cmake))
    Path("solver.hpp").touch()
    planned = build("--", "--dry-run", cmake=cmake)
    assert re.findall(r'Building CXX object .*/(\S+)"', planned) == ["solver.cpp.o", "main.cpp.o"]


FOREIGN = {
    "IntelSYCL": """find_package(IntelSYCL REQUIRED)
        add_library(k STATIC k.cpp)
        add_sycl_to_target(TARGET k SOURCES k.cpp)""",
    "IntelSYCL, short form": """find_package(IntelSYCL REQUIRED)
        add_library(k STATIC k.cpp)
        add_sycl_to_target(k)""",
    "IntelSYCL, target": """find_package(IntelSYCL REQUIRED)
        add_library(k STATIC k.cpp)
        target_link_libraries(k PRIVATE IntelSYCL::SYCL_CXX)""",
    "IntelSYCL, variables": """find_package(IntelSYCL REQUIRED)
        add_library(k STATIC k.cpp)
        target_include_directories(k PRIVATE ${SYCL_INCLUDE_DIR} ${SYCL_INCLUDE_SYCL_DIR})
        target_compile_options(k PRIVATE ${SYCL_FLAGS})
        target_link_libraries(k PRIVATE ${SYCL_LIBRARY})""",
    "IntelDPCPP": "find_package(IntelDPCPP REQUIRED)\nadd_library(k STATIC k.cpp)",
    "AdaptiveCpp": """find_package(AdaptiveCpp 24 CONFIG REQUIRED)
        add_library(k STATIC k.cpp)
        add_sycl_to_target(TARGET k SOURCES main.cpp)""",
    "hipSYCL": """find_package(hipSYCL REQUIRED)
        add_library(k STATIC k.cpp)
        add_sycl_to_target(TARGET k)""",
    "raw flags": """string(APPEND CMAKE_CXX_FLAGS " -fsycl -fsycl-targets=spir64 -ferror-limit=5")
        add_library(k STATIC k.cpp)""",
    "raw target options": """add_library(k STATIC k.cpp)
        target_compile_options(k PRIVATE -fsycl -fsycl-device-code-split=per_kernel)
        target_link_libraries(k PUBLIC -fsycl sycl)""",
    "its own function": """function(add_sycl_to_target name)
          target_compile_options(${name} PRIVATE -fsycl)
          target_link_options(${name} INTERFACE -fsycl)
        endfunction()
        add_library(k STATIC k.cpp)
        add_sycl_to_target(k)""",
    "icpx after project": """set(CMAKE_CXX_COMPILER icpx)
        add_compile_options(-fsycl)
        add_library(k STATIC k.cpp)""",
}


@pytest.mark.parametrize("name", FOREIGN)
def test_projects_written_for_other_set_ups(name, built):
    """The kernel is compiled once; it runs only if the project compiled its function as SYCL."""
    small_project(
        f"{FOREIGN[name]}\n{PROGRAM}target_sources(k PRIVATE [[{built('asks')}]])",
        "#include <sycl/detail/defines_elementary.hpp>\nSYCL_EXTERNAL int outer() { return 7; }",
    )
    write({"main.cpp": main_source("asks")})
    said = configure().stdout
    build()
    assert output_of("build/app") == "7"
    assert said.count("DPC++ serves") == ("find_package" in FOREIGN[name])


def test_source_written_for_adaptivecpp():
    source = (
        "#include <SYCL/sycl.hpp>\nSYCL_EXTERNAL float f(float x) { return std::fmax(x, 1.f); }"
    )
    small_project(
        FOREIGN["hipSYCL"] + "\ntarget_compile_options(k PRIVATE -fsycl-device-only)", source
    )
    configure()
    build()
    assert object_of("k.cpp").read_bytes().startswith(b"BC")


@pytest.mark.parametrize("name", ["icpx", "clang++"])
def test_a_project_that_names_dpcpp_first(name):
    text = f"set(CMAKE_CXX_COMPILER {name})\n{START}add_compile_options(-fsycl)\n{LIBRARY}"
    write({"CMakeLists.txt": text, "k.cpp": FUNCTION})
    configure()
    build()
    assert targets_of("build/libk.a") == ["spir64"]


def test_sources_may_be_generated_or_named_from_another_folder():
    library = (
        "add_custom_command(OUTPUT made.cpp COMMAND cp ${CMAKE_SOURCE_DIR}/lib/f.cpp made.cpp)\n"
        "add_library(k STATIC f.cpp made.cpp)\nadd_sycl_to_target(TARGET k SOURCES made.cpp)"
    )
    top = START + "add_subdirectory(lib)\nadd_sycl_to_target(TARGET k SOURCES f.cpp)"
    write({"CMakeLists.txt": top, "lib/CMakeLists.txt": library, "lib/f.cpp": FUNCTION})
    configure()
    build()
    assert targets_of(object_of("made.cpp")) == targets_of(object_of("f.cpp")) == ["spir64"]


def test_find_package_serves_without_the_toolchain_file():
    text = f"find_package(SyclTool REQUIRED)\n{LIBRARY}add_sycl_to_target(TARGET k)\n{PROGRAM}"
    small_project(text, kernel_source("one", 1))
    run("cmake", "-B", "build", "-G", "Ninja", PIC, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    build()
    assert output_of("build/app") == "1"
    assert "no work to do" in build()
    check_in_editor("k.cpp", "build")


def test_configure_checks_see_sycl():
    small_project(
        """include(CheckCXXCompilerFlag)
        check_cxx_compiler_flag(-fsycl HAS_SYCL)
        check_cxx_compiler_flag(-fsycl-bogus HAS_BOGUS)
        try_run(code compiled SOURCES ${CMAKE_SOURCE_DIR}/k.cpp ${CMAKE_SOURCE_DIR}/main.cpp
                COMPILE_DEFINITIONS -fsycl RUN_OUTPUT_VARIABLE printed)
        message(STATUS "found [${HAS_SYCL}] [${HAS_BOGUS}] [${compiled}] [${printed}]")
        add_library(k STATIC k.cpp)
        target_compile_options(k PRIVATE -fsycl)""",
        kernel_source("one", 1),
    )
    said = configure(PIC, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON").stdout
    assert "found [1] [] [TRUE] [1 ]" in said
    check_in_editor("k.cpp", "build")


def test_every_kind_of_target():
    copy_project(PROJECTS / "cmake-habits")
    toolchain = run("sycl-tool", "cmake-toolchain").stdout.strip()
    run("cmake", "--preset", "sycl", env={"SYCL_TOOLCHAIN": toolchain})
    build("--config", "Second")
    assert output_of("build/Second/app") == "1 2 3 4 5"
    assert targets_of(object_of("cpu.cpp")) == ["spir64_x86_64"]
    assert "no work to do" in build("--config", "Second")


def test_an_exported_package_can_be_moved():
    copy_project(PROJECTS / "cmake-package")
    configure()
    build()
    Path("helper.cpp").write_text("SYCL_EXTERNAL int helper() { return 3; }")
    build()
    run("cmake", "--install", "build", "--prefix", Path("installed").absolute())
    shutil.rmtree("build")
    moved = Path("installed").rename("moved here").absolute()
    assert output_of(moved / "bin/app") == "3"
    for library, options, expected in (("plain", [TOOLCHAIN], "1"), ("ready", [], "3")):
        options += [f"-DLIBRARY={library}", f"-DCMAKE_PREFIX_PATH={moved}"]
        run("cmake", "-S", "consumer", "-B", library, *options)
        run("cmake", "--build", library)
        assert output_of(f"{library}/app") == expected


def test_launchers_and_another_toolchain_file_are_kept(built):
    small_project(
        f"{LIBRARY}add_sycl_to_target(TARGET k)\n{PROGRAM}"
        f"target_sources(app PRIVATE [[{built('one')}]])",
        "static_assert(CHAINED);\n" + FUNCTION,
    )
    write(
        {
            "other.cmake": 'set(CMAKE_CXX_FLAGS_INIT "-DCHAINED=1")',
            "log": f'#!/bin/sh\necho "$*" >> "{Path.cwd()}/$1.log"\nshift\nexec "$@"',
        }
    )
    Path("log").chmod(0o755)
    configure(
        "-DSYCL_TOOL_CHAINLOAD_TOOLCHAIN_FILE=other.cmake",
        f"-DCMAKE_CXX_COMPILER_LAUNCHER={Path.cwd()}/log;compile",
        f"-DCMAKE_CXX_LINKER_LAUNCHER={Path.cwd()}/log;link",
    )
    build()
    assert output_of("build/app") == "1"
    assert {"k.cpp", "main.cpp"} <= set(re.findall(r"\w+\.cpp", Path("compile.log").read_text()))
    assert "sycl-images" in Path("link.log").read_text()


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_changed_setting_rebuilds_sycl_files_only(generator):
    small_project("add_library(k k.cpp main.cpp)\nadd_sycl_to_target(TARGET k SOURCES k.cpp)")
    configure(generator=generator)
    build()
    configure("-DSYCL_TOOL_TARGETS=spir64;spir64_x86_64", generator=generator)
    assert re.findall(r"Building CXX object .*/(\S+)", build()) == ["k.cpp.o"]
    assert targets_of("build/libk.a") == ["spir64", "spir64_x86_64"]
    configure(f"-DSYCL_TOOL_HOST_COMPILER={need('clang++-19')}", generator=generator)
    build()
    assert host_compiler_of(object_of("k.cpp")) == "clang"
    configure("-DSYCL_TOOL_JOBS=1", generator=generator)
    assert "Building" not in build()


def test_cmakes_own_sycl_language():
    lists = """cmake_minimum_required(VERSION 4.5)
    set(CMAKE_EXPERIMENTAL_SYCL "c0d1fb10-2ece-420e-9d29-7d7f2b300f25")
    project(p CXX SYCL)
    add_library(k STATIC k.sycl)
    set_property(TARGET k PROPERTY POSITION_INDEPENDENT_CODE ON)\n"""
    write(
        {
            "CMakeLists.txt": lists + PROGRAM,
            "k.sycl": kernel_source("one", 1),
            "main.cpp": main_source("one"),
        }
    )
    configure(env=STRICT)
    build()
    assert (output_of("build/app"), host_compiler_of(object_of("k.sycl"))[0].isdigit()) == (
        "1",
        True,
    )
    assert "no work to do" in build()


@pytest.mark.parametrize("compiler", ["", "sycl-c++"], ids=["offered", "named"])
def test_a_projects_own_language_that_asks_for_the_version(compiler, built):
    copy_project(PROJECTS / "cmake-language")
    write(
        {"f.sycl": "SYCL_EXTERNAL int outer() { return CHOSEN; }", "main.cpp": main_source("asks")}
    )
    configure(f"-DKERNEL={built('asks')}", env={"SYCLCXX": compiler})
    build()
    assert output_of("build/app") == "7"


def test_a_project_that_wants_intels_compiler_id():
    text = """if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "IntelLLVM"
       OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 2024)
      message(FATAL_ERROR "SYCL needs icpx")
    endif()
    add_compile_options(-fp-model=precise -xHost -qopenmp)
    add_library(k k.cpp main.cpp)
    set_property(SOURCE k.cpp PROPERTY COMPILE_OPTIONS $<$<CXX_COMPILER_ID:IntelLLVM>:-fsycl>)"""
    small_project(text)
    assert "-DSYCL_TOOL_INTEL_ID=ON" in configure(ok=False).stderr
    configure("-DSYCL_TOOL_INTEL_ID=ON")
    build()
    assert targets_of("build/libk.a") == ["spir64"]
    assert all(host_compiler_of(object_of(name))[0].isdigit() for name in ("k.cpp", "main.cpp"))


@pytest.mark.parametrize("cmake", ["cmake", "/usr/bin/cmake"], ids=["recent", "3.25"])
def test_a_link_that_fortran_drives(built, cmake):
    need("gfortran")
    main = """program main
      interface
        integer function one() bind(c)
        end function
      end interface
      print '(i0)', one()
    end program"""
    library = archive("libk.a", built("one"))
    lists = (
        "cmake_minimum_required(VERSION 3.25)\nproject(p Fortran)\nadd_executable(app main.f90)\n"
    )
    write(
        {
            "main.f90": main,
            "CMakeLists.txt": f"{lists}target_link_libraries(app [[{Path.cwd() / library}]])",
        }
    )
    configure(cmake=need(cmake))
    build(cmake=cmake)
    assert output_of("build/app") == "1"


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_launch_rules_get_the_compiler(built, generator):
    log = script("log", f'echo "$1" >> "{Path.cwd()}/first words"\nexec "$@"')
    rules = f"set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE {log})\n"
    rules += f"set_property(DIRECTORY PROPERTY RULE_LAUNCH_LINK {log})\n"
    small_project(
        f"{rules}{LIBRARY}add_sycl_to_target(k)\n{PROGRAM}"
        f"target_sources(k PRIVATE [[{built('one')}]])"
    )
    configure(generator=generator)
    build()
    first = [Path(line).name for line in Path("first words").read_text().splitlines()]
    assert (output_of("build/app"), first.count("c++"), "sh" in first) == ("1", 3, False)


def test_a_projects_own_dpcpp_does_every_step():
    own = Path(need(TOOLS / "dpcpp-2024"))
    source = "static_assert(__INTEL_LLVM_COMPILER / 10000 == 2024);\n" + FUNCTION
    small_project("add_library(k SHARED k.cpp)\nadd_sycl_to_target(k)", source)
    configure(
        f"-DCMAKE_CXX_COMPILER={own}/bin/icpx", f"-DSYCL_TOOL_COMPILER={found_dpcpp().prefix}"
    )
    assert str(found_dpcpp().prefix) not in build("--verbose")
    assert str(own) in run("readelf", "-d", "build/libk.so").stdout


def test_halves_are_reachable():
    small_project(
        """add_library(device OBJECT k.cpp)
        target_compile_options(device PRIVATE -fsycl-device-only)
        add_library(host OBJECT k.cpp)
        target_compile_options(host PRIVATE -fsycl-host-only)"""
    )
    configure()
    build()
    assert Path("build/CMakeFiles/device.dir/k.cpp.o").read_bytes().startswith(b"BC")
    assert targets_of("build/CMakeFiles/host.dir/k.cpp.o") == []


def test_ccache_as_the_launcher_gets_whole_compiles():
    ccache = need(TOOLS / "gcc-15/bin/ccache")
    small_project(f"{LIBRARY}add_sycl_to_target(TARGET k)")
    env = {"CCACHE_DIR": Path("ccache").absolute(), "CCACHE_SLOPPINESS": "include_file_mtime"}
    configure(f"-DCMAKE_CXX_COMPILER_LAUNCHER={ccache}", env=env)
    build(env=env)
    build("--clean-first", env=env)
    counts = json.loads(run(ccache, "--print-stats", "--format=json", env=env).stdout)
    assert counts["direct_cache_hit"] == 1
    assert targets_of("build/libk.a") == ["spir64"]


@pytest.mark.parametrize(
    ("call", "option", "message"),
    [
        ("TARGET absent", "-DX=", "there is no target 'absent'"),
        ("k SOURCE k.cpp", "-DX=", "does not know 'SOURCE;k.cpp'"),
        ("TARGET k TARGETS spir46", "-DX=", "unknown SYCL target 'spir46'"),
        ("TARGET k", "-DSYCL_TOOL_COMPILER=/no/icpx", "/no/icpx, which does not exist"),
    ],
)
def test_mistakes_stop_the_configure_step(call, option, message):
    small_project(f"{LIBRARY}add_sycl_to_target({call})")
    assert message in " ".join(configure(option, ok=False).stderr.split())


def test_a_plain_file_of_a_sycl_target_gets_one_run_of_its_compiler():
    lists = "add_library(k k.cpp)\nadd_sycl_to_target(TARGET k)\n"
    small_project(lists + "target_compile_definitions(k PRIVATE WITH_SYCL=1)", "int plain;")
    configure()
    build()
    assert [step["name"] for step in record_of(object_of("k.cpp"))["steps"]] == ["host pass"]
