"""A launch that has no kernel never reaches a program."""

import shutil
from pathlib import Path

from support import (
    SOURCES,
    STRICT,
    SYCL,
    archive,
    build_and_run,
    caller,
    cxx,
    found_dpcpp,
    need,
    output_of,
    program,
    run,
    script,
)

LAUNCH = "q.single_task([=] { *out = ON_DEVICE(7); });"


def test_a_launch_in_a_plain_file_is_refused_by_every_check(built):
    dpcpp = found_dpcpp()
    macros = ["-DKERNEL_FUNCTION=plain", "-DKERNEL_RESULT=0"]
    run("g++", "-O1", "-w", f"-idirafter{dpcpp.include}", *macros, "-c", SOURCES / "kernel.cpp")
    main, library = caller("plain"), archive("libk.a", "kernel.o")
    libraries = run("sycl-tool", "libs").stdout.split()
    unchecked = [word for word in libraries if not word.startswith("-B")]
    for others in ([built("one"), "-s"], [built("bare")], unchecked):
        said = cxx(main, library, *others, ok=False).stderr
        assert "libk.a(kernel.o) was not compiled as SYCL" in said
    assert "not compiled as SYCL" in run("g++", main, library, *libraries, ok=False).stderr
    assert not Path("a.out").exists()

    run("g++", main, library, *unchecked)
    for command in ("verify", "doctor"):
        assert "not compiled as SYCL" in run("sycl-tool", command, "a.out", ok=False).stderr
    # A member that the link leaves out is no fault.
    cxx(caller("one"), built("one"), library)
    assert output_of("a.out") == "1"


def test_a_preprocessed_source_keeps_its_kernel_while_the_source_is_there():
    cxx(*SYCL, "-E", program(LAUNCH), "-o", "main.ii")
    assert build_and_run("main.ii", env=STRICT) == ("7", "")
    program(LAUNCH.replace("7", "8"))
    cxx(*SYCL, "-w", "-c", "main.ii")
    assert "not its preprocessed text" in cxx("-fsycl", "main.o", ok=False).stderr


def test_text_that_dpcpp_has_preprocessed_takes_its_route():
    run(found_dpcpp().compiler, *SYCL, "-E", program(LAUNCH), "-o", "main.ii")
    result, said = build_and_run("main.ii", "-w")
    assert (result, "DPC++ has preprocessed it" in said) == ("7", True)


def test_a_cache_that_is_removed_as_the_host_pass_starts_costs_only_time():
    removing = '[[ " $* " = *main.cpp*" -c "* ]] && rm -rf cache && touch removed'
    host = script("host", f'{removing}\nexec {need("g++")} "$@"')
    env = {"SYCL_TOOL_HOST_COMPILER": host, "SYCL_TOOL_CACHE_DIR": "cache", **STRICT}
    assert build_and_run(program(LAUNCH), env=env) == ("7", "")
    assert Path("removed").exists()


def test_a_projects_own_copy_of_sycls_headers_takes_dpcpps_route():
    shutil.copytree(found_dpcpp().include / "sycl", "copy/sycl")
    result, said = build_and_run(program(LAUNCH), "-Icopy", "-w")
    assert (result, "needs DPC++" in said) == ("7", True)
