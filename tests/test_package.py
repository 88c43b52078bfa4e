"""The product as users get it: the wheel, the commands and the manual."""

import re
import runpy
import sys
import sysconfig
from pathlib import Path

import pytest

from sycl_tool import cli

from support import (
    NO_CACHE,
    ROOT,
    TESTS,
    TOOLCHAIN,
    caller,
    copy_project,
    cxx,
    kernel_source,
    main_source,
    output_of,
    run,
    write,
)

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_wheel_runs_the_demo_from_an_odd_folder():
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", ".", ROOT)
    venv = Path("my vénv").absolute()
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python"]
    run(*pip, "install", "--no-deps", "--no-index", *Path().glob("*.whl"))
    # Its dependencies come from this environment, with no download.
    (packages,) = venv.glob("lib/*/site-packages")
    outer = Path(sysconfig.get_path("purelib"))
    run("cp", "-rn", outer / "SCons", packages)
    (packages / "outer.pth").write_text(str(outer))
    said = run(venv / "bin/sycl-tool", "demo", env={"PATH": "/usr/bin:/bin", **NO_CACHE}).stdout
    assert said.count(": ok") == 2
    assert Path(run(venv / "bin/sycl-tool", "scons-toolpath").stdout.strip(), "sycl.py").exists()
    assert str(packages / "sycl_tool/cmake") in said
    assert str(ROOT / "sycl_tool") not in said


def test_the_python_extension_sample():
    copy_project(ROOT / "samples/python-extension", "source")
    install = ["install", "--no-build-isolation", "--no-deps", "--no-index", "--target", "site"]
    run(sys.executable, "-m", "pip", *install, "./source")
    script = "import squares; print(squares.total(100))"
    assert run("env", "-i", sys.executable, "-c", script, cwd="site").stdout == "338350\n"


def test_doctor_runs_a_kernel():
    said = run("sycl-tool", "doctor").stdout
    assert "spir64_x86_64: compiles; links; can run here" in said
    assert re.search(r"sm_80: .*no CUDA adapter(.|\n)*Kernel: +Hello from", said)


@pytest.mark.parametrize("command", ["", *cli.COMMANDS])
def test_every_command_has_help_with_an_example(command):
    assert "example:\n" in run("sycl-tool", *command.split(), "--help").stdout
    assert f"sycl-tool {command}" in (ROOT / "docs/reference.md").read_text()


def test_the_driver_has_help_with_an_example():
    assert "example:\n" in cxx("--help").stdout


def snippets(language):
    """Whole projects, as opposed to single lines: they make a program."""
    texts = (page.read_text() for page in PAGES)
    found = (s for text in texts for s in re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL))
    return sorted({snippet for snippet in found if re.search("Program|add_executable", snippet)})


@pytest.mark.parametrize("language", ["python", "cmake"])
def test_the_manuals_snippets_build(language):
    assert snippets(language)
    for index, snippet in enumerate(snippets(language)):
        folder = Path(str(index))
        sources = {"blur.cpp": kernel_source("blur", 9), "main.cpp": main_source("blur")}
        sources |= {"blur.sycl": sources["blur.cpp"], "sharpen.cpp": kernel_source("sharpen", 1)}
        write(sources, folder)
        if language == "python":
            write({"SConstruct": snippet}, folder)
            run("scons", cwd=folder)
        else:
            write({"CMakeLists.txt": snippet}, folder)
            run("cmake", "-B", ".", "-G", "Ninja", TOOLCHAIN, cwd=folder)
            run("ninja", cwd=folder)
        assert output_of(folder / "app") == "9"


def test_the_manual_lists_every_option_setting_and_reason():
    for path, text in runpy.run_path(ROOT / "tools/update_manual.py")["pages"]().items():
        assert path.read_text() == text, "run tools/update_manual.py"


def test_the_manuals_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_objects_of_every_released_format_still_link():
    cxx(caller("stored"), TESTS / "stored/format-1.o")
    assert output_of("a.out") == "11"
