"""Which passes a compile runs, what it writes, and when it leaves the project's compiler."""

from pathlib import Path

import pytest

from sycl_tool import records, settings
from sycl_tool.dpcpp.record_dump import DESCRIBE_NOTHING
from sycl_tool.errors import ReportedError, SyclToolError
from sycl_tool.formats.fat import Binary

from replay import SOURCE, STEPS, read
from support import run, write

COMPILE = "-fsycl -c launches.cpp"
REJECTED = "launches.cpp:7:1: error: 'vector_size' is unknown\n"


def compiled():
    return Binary.at(Path("launches.o"))


def recorded():
    return records.of(settings.load(), "launches.o")["compiles"][0]


def host_compilers(tools):
    return [command[0] for command in tools.ran("host pass")]


def test_one_pass_of_each_compiler_makes_a_fat_object(tools, capfd):
    tools.drive(COMPILE)
    assert (host_compilers(tools), len(tools.ran("device pass"))) == (["g++"], 1)
    (part,) = compiled().parts
    table = compiled().elf.contents(".rodata.sycl_table")
    assert [name.encode() in table for name in part.kernels] == [True, True]
    assert not compiled().elf.mentions(".debug_info")
    assert (capfd.readouterr().err, recorded()["fell_back"]) == ("", None)


def test_the_users_debug_information_stays(tools):
    tools.drive(f"{COMPILE} -g")
    assert compiled().elf.mentions(".debug_info")


def test_the_depfile_lists_the_headers_of_both_passes(tools):
    tools.drive(f"{COMPILE} -MD -MP -MF rule.d -MT target")
    rule, *phony = read("rule.d").replace("\\\n", "").split("\n\n")
    assert rule.split()[:4] == ["target:", "launches.cpp", "host.hpp", "device.hpp"]
    assert "host.hpp:" in "".join(phony) + rule


def test_a_file_without_sycl_gets_no_device_pass(tools):
    write({"launches.cpp": "int plain;\n"})
    tools.drive(f"{COMPILE} -o launches.o")
    assert (tools.ran("device pass"), host_compilers(tools), compiled().parts) == ([], ["g++"], [])


def test_a_layout_that_differs_falls_back_and_names_the_symbols_it_passes_through(tools, capfd):
    tools.host_object = STEPS / "gcc-wider.o"
    tools.drive(COMPILE)
    assert host_compilers(tools) == ["g++", "clang"]
    assert "the type Pair, which g++ and the device pass lay out" in capfd.readouterr().err
    (note,) = compiled().notes
    assert (note.fell_back, "_Z5namedPi4Pair" in note.disputed) == ("layout-differs", True)


def test_strict_host_forbids_falling_back_and_leaves_no_object(tools):
    tools.host_object = STEPS / "gcc-wider.o"
    with pytest.raises(SyclToolError, match="STRICT_HOST forbids"):
        tools.drive(f"{COMPILE} -DSYCL_TOOL_STRICT_HOST=on")
    assert not list(Path().glob("launches.o*"))


@pytest.mark.parametrize("source", [SOURCE, "int plain;\n"])
def test_what_only_the_host_compiler_rejects_goes_to_dpcpp(tools, capfd, source):
    write({"launches.cpp": source})
    tools.fail("g++", "host pass", saying=REJECTED)
    tools.drive(COMPILE)
    assert "launches.cpp:7: g++ rejects this line" in capfd.readouterr().err
    assert recorded()["fell_back"]["id"] == "host-compiler-error"


@pytest.mark.parametrize(
    ("failing", "said"),
    [
        (["host pass"], REJECTED),
        (["device pass"], REJECTED),
        (["g++", "host pass"], "launches.cpp:3:1: error: unused [-Werror=unused]\n"),
    ],
    ids=["both host passes", "the device pass", "a warning under -Werror"],
)
def test_the_users_own_error_is_shown_once(tools, capfd, failing, said):
    tools.fail(*failing, saying=said)
    with pytest.raises(ReportedError):
        tools.drive(COMPILE)
    assert capfd.readouterr().err == said


@pytest.mark.parametrize("unknown", ["integration header", "SYCL's headers"])
def test_what_we_cannot_read_takes_dpcpps_route_with_a_warning(tools, capfd, unknown):
    if unknown == "integration header":
        tools.header = tools.header.replace("getNumParams", "countParams")
    else:
        write({"handler.hpp": ""}, tools.prefix / "include/sycl")
    tools.drive(COMPILE)
    assert "nothing proves that host and device agree" in capfd.readouterr().err
    assert (host_compilers(tools)[-1], compiled().notes[0].fell_back) == (
        "clang",
        "unsupported-dpcpp",
    )


def test_an_object_that_is_not_elf_is_left_to_dpcpps_driver(tools, capfd):
    tools.host_object = STEPS / "device.bc"
    tools.fail("icpx", "-Qunused-arguments", "launches.cpp", code=0)
    tools.drive(COMPILE)
    assert "DPC++'s own driver does this work" in capfd.readouterr().err
    assert "-fp-model=precise" in tools.ran("icpx")[-1]


def test_an_option_that_only_dpcpp_knows_moves_the_file_there(tools, capfd):
    tools.fail("g++", "ask about options", "-std=c++26")
    tools.drive(f"{COMPILE} -std=c++26")
    assert "g++ does not know the option -std=c++26" in capfd.readouterr().err


def test_a_type_that_cannot_be_described_does_not_stop_the_compile(tools):
    blamed = b"k.cpp:9:1: error: too deep\nk.cpp:9:1: note: in '__sycl_tool::open<T>'\n"
    tools.change("device pass", unless=DESCRIBE_NOTHING, code=1, stderr=blamed)
    tools.drive(COMPILE)
    assert (DESCRIBE_NOTHING in tools.ran("device pass")[-1], len(compiled().parts)) == (True, 1)


def test_an_object_without_debug_information_is_not_taken_for_checked(tools):
    tools.host_object = Path("stripped.o").absolute()
    run("objcopy", "--strip-debug", STEPS / "gcc.o", tools.host_object)
    tools.drive(COMPILE)
    assert recorded()["fell_back"]["id"] == "unreadable-object"


def test_a_layout_that_differs_under_dpcpp_too_is_refused(tools):
    tools.host_object = STEPS / "gcc-wider.o"
    tools.change("device pass", replace=("4 |     int value", "2 |     int value"))
    with pytest.raises(SyclToolError, match="would get wrong arguments"):
        tools.drive(COMPILE)


def test_debug_containers_are_refused_only_in_a_file_that_calls_the_run_time(tools):
    write({"launches.cpp": f"#define _GLIBCXX_DEBUG 1\n{SOURCE}"})
    tools.drive(COMPILE)
    tools.host_object = Path("calling.o").absolute()
    renamed = "--redefine-sym=_Z7enqueuePKcPKv=_ZN4sycl7enqueueEv"
    run("objcopy", renamed, STEPS / "gcc.o", tools.host_object)
    with pytest.raises(SyclToolError, match="Use _GLIBCXX_ASSERTIONS"):
        tools.drive(COMPILE)


def test_each_half_can_be_asked_for_alone(tools):
    tools.drive("-fsycl -fsycl-device-only -c launches.cpp")
    assert Path("launches.bc").read_bytes()[:2] == b"BC"
    assert tools.ran("host pass") == []
    tools.drive(f"{COMPILE} -fsycl-host-only")
    assert (compiled().parts, len(compiled().notes)) == ([], 1)


def test_a_syntax_check_writes_nothing(tools):
    tools.drive("-fsycl -fsyntax-only launches.cpp")
    assert ("-fsyntax-only" in tools.ran("host pass")[0], [*Path().glob("*.o*")]) == (True, [])


def test_preprocessed_text_ends_with_a_digest_of_the_devices(tools):
    tools.drive("-fsycl -E launches.cpp -o launches.ii")
    assert read("launches.ii").splitlines()[-1].startswith("#pragma sycl_tool device ")


def test_an_objects_id_follows_its_options_its_source_and_its_headers(tools):
    def unique_prefix(options="-O1"):
        tools.drive(f"{COMPILE} {options}")
        return next(word for word in tools.ran("device pass")[0] if "unique-prefix" in word)

    write({"launches.cpp": '#include <sycl/sycl.hpp>\n#include "config.h"\n', "config.h": "int a;"})
    first = unique_prefix()
    assert first == unique_prefix("-O1 -Wall") != unique_prefix("-O1 -DOTHER")
    write({"config.h": "int b;"})
    assert unique_prefix() != first


def test_ccache_sees_only_the_options_that_it_understands(tools, monkeypatch):
    monkeypatch.setenv("SYCL_TOOL_HOST_COMPILER", "ccache g++")
    answer = tools.run

    def run(command, env=None, **options):
        if command[0] != "ccache":
            return answer(command, env, **options)
        if options.get("step"):
            seen.extend([command[2:], read(command[1]), env["CCACHE_COMPILERCHECK"]])
            write({command[command.index("-MF") + 1]: "x: own.hpp\n"})
            Path("launches.o").write_bytes((STEPS / "gcc.o").read_bytes())
        return answer(["true"])

    seen = []
    monkeypatch.setattr("sycl_tool.process.run", run)
    for options in ("", "-fsycl-unnamed-lambda"):
        tools.drive(f"{COMPILE} -O2 -MMD {options}")
    shown, script, first_identity, *_, second_identity = seen
    assert ("-O2" in shown, "-fsycl" in shown, "-fsycl" in script) == (True, False, True)
    assert first_identity != second_identity
    assert ("own.hpp" in read("launches.d"), recorded()["ccache_hit"]) == (True, True)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-fsycl -c absent.cpp", "absent.cpp: there is no such source file"),
        ("-fsycl -c launches.cpp other.cpp -o one.o", "one output for several sources"),
        (f"{COMPILE} -o launches.cpp", "launches.cpp"),
    ],
)
def test_bad_commands_are_refused_and_the_source_is_kept(tools, line, message):
    with pytest.raises(SyclToolError, match=message):
        tools.drive(line)
    assert "sycl.hpp" in read("launches.cpp")
