"""Every way to name an archive keeps its kernels, with every linker."""

import os
import random
import shutil
from pathlib import Path

import pytest

from support import (
    LINKERS,
    TOOLS,
    archive,
    caller,
    cxx,
    found_dpcpp,
    kernels_of,
    linker_option,
    main_source,
    need,
    output_of,
    run,
    script,
    write,
)

ONE = ["kernels::one"]


@pytest.fixture
def library(built):
    """lib/libk.a, of which main.o needs one member of two."""
    caller("one")
    for name in ("one", "two"):
        shutil.copy(built(name), ".")
    return archive("lib/libk.a", "two.o", "one.o")


def test_the_same_link_without_the_tool_fails(library):
    lib = found_dpcpp().lib
    run("g++", "main.o", library, f"-L{lib}", "-lsycl", f"-Wl,-rpath,{lib}", "-o", "app")
    assert "No kernel named" in run("./app", ok=False).stderr
    assert "kernels::one" in run("sycl-tool", "verify", "app", ok=False).stderr


@pytest.mark.parametrize(
    "words",
    [
        "lib/libk.a",
        "-Llib -lk",
        "-L lib -l k",
        "-Llib -l:libk.a",
        "-lk",
        "-Wl,-Llib,-lk",
        "-Wl,lib/libk.a",
        "-Xlinker --library-path=lib -Xlinker --library=k",
        "@outer.rsp",
        "-Wl,@inner.rsp",
        "script.ld",
        "no-extension",
        "-Llib -Wl,-Bstatic -lk -Wl,-Bdynamic",
        "lib/libk.a lib/libk.a -s -Wl,--gc-sections",
        "-fsycl lib/libk.a -lsycl",
        "lib/libk.a -lOpenCL",
        "lib/libk.a -static-libstdc++ -static-libgcc",
        "lib/libk.a -shared-libgcc",
        "lib/libk.a -x c++",
        "--library-directory=lib -lk",
    ],
)
def test_ways_to_name_an_archive(library, words):
    write(
        {
            "outer.rsp": "@inner.rsp",
            "inner.rsp": "'lib/libk.a'\r\n",
            "script.ld": "GROUP(lib/libk.a)",
        }
    )
    shutil.copy(library, "no-extension")
    cxx("main.o", *words.split(), "-o", "app", env={"LIBRARY_PATH": "lib"})
    assert output_of("app") == "1"
    assert kernels_of("app") == ONE


@pytest.mark.parametrize("linker", ["bfd", "gold"])  # The others cannot read one.
def test_a_thin_archive_of_archives(library, linker):
    cxx(linker_option(linker), "main.o", archive("all.a", library, flags="rcsT"), "-o", "app")
    assert (output_of("app"), kernels_of("app")) == ("1", ONE)


def test_asking_the_linkers_version_links_nothing(library):
    assert "GNU ld" in cxx("-fsycl", "main.o", library, "-Wl,--version").stdout
    assert not Path("a.out").exists()


@pytest.mark.parametrize("language", ["-fsycl", "-fno-sycl"])
def test_compiling_and_linking_at_once_names_side_files_as_gxx_does(library, language):
    write({"m.cpp": '#include "m.h"\nint main() {}', "m.h": ""})
    cxx(language, "-MMD", "--coverage", "m.cpp", library, "-o", "app")
    assert Path("app-m.gcno").exists()
    assert Path("app.d").read_text().replace("\\", "").split() == ["app:", "m.cpp", "m.h"]


def test_long_names_and_an_output_that_only_the_linker_is_told(library):
    cxx("--shared", "-u", "one", library, "-Wl,-o,libone.so")
    cxx("main.o", Path("libone.so").absolute())
    assert (output_of("a.out"), kernels_of("libone.so")) == ("1", ONE)


@pytest.mark.parametrize("linker", LINKERS)
class TestEachLinker:
    def link(self, linker, *words, prints="1", kernels=ONE):
        cxx(linker_option(linker), *words, "-o", "app")
        assert output_of("app") == prints
        assert kernels_of("app") == kernels
        run("sycl-tool", "verify", "app")

    def test_unused_members_stay_out(self, linker, library):
        self.link(linker, "main.o", "-Llib", "-lk", "-Wl,--gc-sections", "-s")

    def test_thin_archive(self, linker, library):
        self.link(linker, "main.o", archive("thin/libthin.a", "two.o", "one.o", flags="rcsT"))

    def test_members_of_one_name(self, linker, built):
        for name in ("two", "one", "three"):
            os.mkdir(name)
            shutil.copy(built(name), f"{name}/same.o")
        archive("libsame.a", "two/same.o", "one/same.o", "three/same.o", flags="qcs")
        self.link(linker, caller("one"), "libsame.a")

    def test_whole_archive_and_forced_symbols(self, linker, library):
        both = ["kernels::one", "kernels::two"]
        self.link(
            linker, "main.o", "-Wl,--whole-archive", library, "-Wl,--no-whole-archive", kernels=both
        )
        self.link(linker, "-u", "two", "main.o", library, kernels=both)

    def test_main_in_a_group_of_archives(self, linker, library):
        self.link(
            linker, "-Wl,--start-group", library, archive("libmain.a", "main.o"), "-Wl,--end-group"
        )

    def test_member_that_only_a_shared_library_needs(self, linker, library):
        run(
            "gcc",
            "-shared",
            "-fPIC",
            "-x",
            "c",
            "-",
            "-o",
            "libvia.so",
            input="int one(); int via() { return one(); }",
        )
        self.link(linker, caller("via"), Path("libvia.so").absolute(), library)

    def test_lto_member(self, linker, built):
        """lld cannot optimize g++'s intermediate code, and takes the machine code beside it."""
        members = archive("liblto.a", built("lto"), built("two"))
        self.link(linker, "-flto", caller("lto"), members, prints="7", kernels=["kernels::lto"])

    def test_odd_names(self, linker, built):
        member = shutil.copy(built("one"), "a very long näme (1) $x.o")
        self.link(
            linker,
            caller("one"),
            archive("my (lïbs) #1/lib $k.a", member, built("two")),
            archive("empty.a"),
        )

    def test_partial_link(self, linker, library, built):
        cxx(
            linker_option(linker),
            "-r",
            caller("one", "asks"),
            built("asks"),
            library,
            archive("libf.a", built("inner"), built("outer")),
            "-o",
            "all.o",
        )
        # mold 1.10 cannot read back its own partial link of C++ objects.
        self.link(
            "lld" if linker == "mold" else linker,
            "all.o",
            prints="1 42",
            kernels=["kernels::asks", "kernels::one"],
        )

    def test_random_graphs_of_archives(self, linker, built):
        """Kernels come from the members that the linker took, and functions from anywhere."""
        generator = random.Random(linker)
        launchers = {"one": 1, "two": 2, "three": 3, "asks": 42, "asks_too": 42}
        for turn in range(3):
            pool = [built(name) for name in (*launchers, "outer", "inner")]
            for index in range(3):
                callees = "+".join(f"{name}()" for name in generator.sample(sorted(launchers), 2))
                run(
                    "gcc",
                    "-w",
                    "-std=c89",
                    "-c",
                    "-x",
                    "c",
                    "-",
                    "-o",
                    f"via{index}.o",
                    input=f"via{index}() {{ return {callees}; }}",
                )
                pool.append(f"via{index}.o")
            generator.shuffle(pool)
            archives = [
                archive(f"{turn}/lib{n}.a", *pool[n::3], flags=generator.choice(["rcs", "rcsT"]))
                for n in range(3)
            ]
            main = caller(*generator.sample([*launchers, "via0", "via1", "via2"], 2))
            cxx(
                linker_option(linker),
                main,
                "-Wl,--start-group",
                *archives,
                "-Wl,--end-group",
                "-o",
                "app",
            )
            symbols = run("nm", "--defined-only", "app").stdout.split()
            assert kernels_of("app") == sorted(
                f"kernels::{name}" for name in launchers if name in symbols
            )
            assert all(int(value) > 0 for value in output_of("app").split())


def test_shared_library_module_and_c_link(library, built):
    cxx("-shared", "-u", "one", library, "-o", "libone.so")
    run("gcc", "main.o", Path("libone.so").absolute(), "-o", "app")
    assert (output_of("app"), kernels_of("libone.so")) == ("1", ONE)
    loader = """#include <dlfcn.h>
int load() { return ((int (*)())dlsym(dlopen("./libone.so", RTLD_NOW), "one"))(); }"""
    run("gcc", "-c", "-x", "c", "-", "-o", "load.o", input=loader)
    cxx(
        caller("load", "two"),
        "load.o",
        library,
        "-o",
        "app",
        env={"SYCL_TOOL_HOST_COMPILER": "gcc"},
    )
    assert output_of("app") == "1 2"


@pytest.mark.parametrize("form", ["bsd", "64-bit index"])
def test_other_kinds_of_archive(library, form):
    options, env = (["--format=bsd"], {}) if form == "bsd" else ([], {"SYM64_THRESHOLD": "0"})
    run(need("llvm-ar-19"), *options, "rcs", "other.a", "two.o", "one.o", env=env)
    cxx(linker_option("lld"), "main.o", "other.a", "-o", "app")
    assert (output_of("app"), kernels_of("app")) == ("1", ONE)


def test_more_sections_than_the_elf_header_can_count(built):
    sections = "".join(f'".section .rodata.s{n};.byte 0;"\n' for n in range(66000))
    host_only = f'#ifndef __SYCL_DEVICE_ONLY__\nasm({sections} ".text");\n#endif\n'
    write({"big.cpp": host_only + "SYCL_EXTERNAL int outer() { return 7; }"})
    cxx("-fsycl", "-c", "big.cpp")
    cxx(caller("asks"), built("asks"), archive("libbig.a", "big.o"), "-o", "app")
    assert output_of("app") == "7"


def test_five_thousand_objects(library):
    run("gcc", "-c", "-x", "c", os.devnull, "-o", "empty.o")
    names = [f"an object with a rather long name, number {n}.o" for n in range(5000)]
    for name in names:
        shutil.copy("empty.o", name)
    cxx("main.o", *names, library, "-o", "app")
    assert output_of("app") == "1"


def test_a_translated_linker(library):
    env = {"LOCPATH": need(TOOLS / "locales"), "LC_ALL": "fr_FR.UTF-8", "LANGUAGE": "fr"}
    cxx("main.o", library, "-o", "app", env=env)
    assert (output_of("app"), kernels_of("app")) == ("1", ONE)


def test_the_links_own_depfile_and_map_are_the_real_ones(library):
    cxx("main.o", library, "-Wl,--dependency-file=app.d,-Map=app.map", "-o", "app")
    target, *read = Path("app.d").read_text().replace("\\\n", "").splitlines()[0].split()
    assert target == "app:"
    assert library in read
    assert all(map(os.path.exists, read))
    assert "sycl-images" in Path("app.map").read_text()


@pytest.mark.parametrize("linker", ["bfd", "gold"])
def test_a_link_optimizes_once(built, linker):
    script("spy/as", '[[ "$*" == *ltrans* ]] && echo >> count\nexec /usr/bin/as "$@"')
    write({"main.cpp": main_source("lto")})
    run("g++", "-O2", "-flto", "-c", "main.cpp")
    cxx("-O2", "-flto", "-Bspy/", linker_option(linker), "main.o", archive("libk.a", built("lto")))
    assert (output_of("a.out"), Path("count").read_text()) == ("7", "\n")


def test_a_member_that_only_the_optimized_code_calls_keeps_its_kernels(built):
    """Only link-time optimization adds the calls of this function."""
    hook = 'void __sanitizer_cov_trace_pc() { static int n; if (!n++) printf("%d", one()); }'
    write({"main.cpp": "int main() {}", "hook.c": f"#include <stdio.h>\nint one();\n{hook}"})
    options = ["-O2", "-flto", "-fsanitize-coverage=trace-pc"]
    run("g++", *options, "-c", "main.cpp")
    run("gcc", "-c", "hook.c")
    cxx(*options, "main.o", archive("libk.a", "hook.o", built("one")))
    assert output_of("a.out") == "1"
