"""What CMake projects and their users are used to: packages, presets, launchers and modules."""

import json
import shutil
from pathlib import Path

from support import (
    FUNCTION,
    HOSTS,
    STRICT,
    TOOLCHAIN,
    kernel_source,
    main_source,
    need,
    output_of,
    run,
    targets_of,
    write,
)

START = "cmake_minimum_required(VERSION 3.25)\nproject(p CXX)\n"
PROGRAM = "add_executable(app main.cpp k.cpp)\nadd_sycl_to_target(app)\n"


def configure(*options, **more):
    return run("cmake", "-GNinja", "-B", "build", *options, **more).said


def test_an_installed_library_whose_header_names_sycl():
    kinds = {"archive": ("STATIC", ""), "shared": ("SHARED", ""), "ready": ("STATIC", "PRELINK")}
    library = START + "set(CMAKE_POSITION_INDEPENDENT_CODE ON)\nadd_library(k OBJECT k.cpp)\n"
    library += "add_sycl_to_target(k)\n"
    for name, (kind, more) in kinds.items():
        library += f"add_library({name} {kind} $<TARGET_OBJECTS:k>)\n"
        library += f"add_sycl_to_target(TARGET {name} {more})\n"
    library += "install(TARGETS archive shared ready EXPORT gpuConfig)\n"
    library += "install(EXPORT gpuConfig NAMESPACE gpu:: DESTINATION lib/cmake/gpu)"
    write(
        {
            "CMakeLists.txt": library,
            "k.cpp": kernel_source("one", 1),
            "user/CMakeLists.txt": START + "find_package(gpu REQUIRED)\n"
            "if(LATE)\nfind_package(SyclTool REQUIRED)\nendif()\n"
            "add_library(main OBJECT main.cpp)\ntarget_link_libraries(main gpu::${KIND})\n"
            "add_executable(app)\ntarget_link_libraries(app main)",
            "user/main.cpp": "#include <sycl/queue.hpp>\nsycl::queue *make() "
            "{ return new sycl::queue; }\n" + main_source("one"),
        }
    )
    configure(TOOLCHAIN)
    run("ninja", "-C", "build")
    run("cmake", "--install", "build", "--prefix", "installed")
    prefix = f"-DCMAKE_PREFIX_PATH={Path('installed').rename('moved').absolute()}"
    for kind, way in (
        ("archive", "-DLATE=1"),
        ("shared", TOOLCHAIN),
        ("shared", ""),
        ("ready", ""),
    ):
        shutil.rmtree("build")
        configure("-S", "user", prefix, f"-DKIND={kind}", way)
        run("ninja", "-C", "build")
        assert output_of("build/app") == "1"
    assert "toolchain_file_of_sycl-tool" in configure("-DKIND=archive", "-S", "user", ok=False)


def test_a_wrapped_compiler_a_launcher_with_dashes_and_native_targets():
    write({"CMakeLists.txt": START + PROGRAM, "k.cpp": FUNCTION, "main.cpp": "int main() {}"})
    options = ["-DCMAKE_CXX_COMPILER_LAUNCHER=env;--", "-DSYCL_TOOL_TARGETS=native"]
    said = configure(TOOLCHAIN, *options, env={"CXX": "nice g++ -DA=1"})
    assert said.count("native means spir64_x86_64") == 1
    assert "native" not in run("ninja", "-C", "build", env=STRICT).said
    assert targets_of("build/CMakeFiles/app.dir/k.cpp.o") == ["spir64_x86_64"]
    assert "spir64_x86_64" in Path("build/CMakeFiles/sycl-tool/settings").read_text()


def test_modules_beside_sycl():
    write(
        {
            "CMakeLists.txt": "cmake_minimum_required(VERSION 3.28)\nproject(p CXX)\n"
            "set(CMAKE_CXX_STANDARD 20)\nadd_executable(app main.cpp k.cpp)\n"
            "target_sources(app PRIVATE FILE_SET CXX_MODULES FILES m.cppm)\n"
            "target_compile_options(app PRIVATE -fsycl)",
            "m.cppm": "export module m;\nexport int ten() { return 10; }",
            "k.cpp": "#ifndef SYCL_LANGUAGE_VERSION\n#error\n#endif\n" + kernel_source("one", 1),
            "main.cpp": '#include <cstdio>\nimport m;\nextern "C" int one(); // A SYCL kernel.\n'
            'int main() { std::printf("%d", ten() + one()); }',
        }
    )
    configure(TOOLCHAIN, "-DCMAKE_CXX_MODULE_STD=OFF", env={"CXX": need(HOSTS["g++ 15"]), **STRICT})
    run("ninja", "-C", "build")
    assert output_of("build/app") == "11"


def test_presets_get_twins_and_the_users_own_stay():
    base = {"name": "base", "hidden": True, "generator": "Ninja", "toolchainFile": "other.cmake"}
    release = {"name": "release", "inherits": "base", "binaryDir": "${sourceDir}/${presetName}"}
    presets = {"version": 3, "configurePresets": [base, release]}
    presets["buildPresets"] = [{"name": "all", "configurePreset": "release"}]
    mine = {"name": "mïne", "inherits": "release"}
    write(
        {
            "CMakeLists.txt": START + PROGRAM,
            "k.cpp": "static_assert(CHAINED);\n" + FUNCTION,
            "main.cpp": "int main() {}",
            "other.cmake": 'set(CMAKE_CXX_FLAGS_INIT "-DCHAINED=1")',
            "CMakePresets.json": json.dumps(presets),
            "CMakeUserPresets.json": json.dumps({"version": 2, "configurePresets": [mine]}),
        }
    )
    run("sycl-tool", "cmake-presets")
    first = Path("CMakeUserPresets.json").read_text()
    assert "cmake --preset release-sycl" in run("sycl-tool", "cmake-presets").stdout
    assert Path("CMakeUserPresets.json").read_text() == first
    assert mine in json.loads(first)["configurePresets"]
    run("cmake", "--preset", "release-sycl")
    run("cmake", "--build", "--preset", "all-sycl")
    assert targets_of("release-sycl/CMakeFiles/app.dir/k.cpp.o") == ["spir64"]

    write({"CMakeUserPresets.json": first[:-9]})
    assert "CMakeUserPresets.json is not JSON" in run("sycl-tool", "cmake-presets", ok=False).said
    assert Path("CMakeUserPresets.json").read_text() == first[:-9]


def test_sycl_is_found_beside_the_compiler_and_stays_on_gxx():
    project = START + 'get_filename_component(bin "${CMAKE_CXX_COMPILER}" DIRECTORY)\n'
    project += 'find_path(HEADERS sycl HINTS "${bin}/../include" NO_DEFAULT_PATH REQUIRED)\n'
    project += 'find_library(RUN_TIME sycl HINTS "${bin}/../lib" NO_DEFAULT_PATH REQUIRED)\n'
    project += 'find_library(OPENCL OpenCL PATHS "${bin}/../lib" REQUIRED)\n'
    project += "find_package(AdaptiveCpp QUIET)\nif(AdaptiveCpp_FOUND)\nmessage(FATAL_ERROR two)\n"
    project += "endif()\nadd_executable(app main.cpp k.cpp)\n"
    project += "target_compile_options(app PRIVATE -fsycl -fPIC)\n"
    project += 'target_include_directories(app PRIVATE "${HEADERS}")\n'
    project += 'target_link_libraries(app "${RUN_TIME}" "${OPENCL}")'
    write({"CMakeLists.txt": project, "k.cpp": kernel_source("one", 1)})
    write({"main.cpp": main_source("one")})
    configure(TOOLCHAIN)
    run("ninja", "-C", "build", env=STRICT)
    assert output_of("build/app") == "1"


def test_intels_identity_is_named_only_where_a_project_needs_it():
    asking = 'if(CMAKE_CXX_COMPILER_ID STREQUAL "IntelLLVM")\n%s\nelse()\n%s\nendif()\n'
    version = "execute_process(COMMAND ${CMAKE_CXX_COMPILER} --version)"
    write({"k.cpp": FUNCTION, "main.cpp": "int main() {}"})
    write({"CMakeLists.txt": START + asking % ("", 'message(STATUS "a;b")') + PROGRAM})
    said = configure(TOOLCHAIN)
    assert ("INTEL_ID" in said, "-- a;b" in said) == (False, True)
    stop = 'message(FATAL_ERROR "SYCL needs icpx")'
    write({"CMakeLists.txt": START + asking % (version, stop) + PROGRAM})
    assert "-DSYCL_TOOL_INTEL_ID=ON" in configure(ok=False)
    assert "DPC++/C++ Compiler" in configure("-DSYCL_TOOL_INTEL_ID=ON")
