"""Every GPU target gets from us what bare icpx gives it. No GPU is needed."""

import os
import re
import shutil
from pathlib import Path

import pytest

from sycl_tool import settings
from sycl_tool.cmdline.command import Command
from sycl_tool.compile.passes.commands import Passes
from sycl_tool.dpcpp import jobs
from sycl_tool.formats import elf
from sycl_tool.formats.notes import Note
from sycl_tool.link import device_options
from sycl_tool.link.host_side import HostLink
from sycl_tool.toolchain import probe, targets
from sycl_tool.toolchain.host_compiler import Compiler
from sycl_tool.workspace import open_workspace

from support import (
    SOURCES,
    STRICT,
    SYCL,
    caller,
    cxx,
    found_dpcpp,
    need,
    output_of,
    part,
    run,
    script,
    targets_of,
    write,
)

BACK_ENDS = ("ocloc", "opencl-aot", "ptxas", "fatbinary", "lld", "sycl-post-link")
# docs/gpus.md lists how our commands differ from icpx's. Given to both, these make them equal.
IEEE = ["-fp-model=precise", "-foffload-fp32-prec-div", "-foffload-fp32-prec-sqrt"]
KERNEL = ["-DKERNEL_FUNCTION=gpu", "-DKERNEL_RESULT=3", SOURCES / "kernel.cpp"]


def back_end_commands(*words):
    """Returns what the driver would run, without the names of its temporary files."""
    Path("input.o").write_bytes(elf.empty_object())
    said = run(found_dpcpp().compiler, "-###", *words, "input.o").stderr
    assert probe.driver_errors(said) == []
    found = set()
    for job in probe.parse_jobs(said):
        tools = [i for i, word in enumerate(job) if os.path.basename(word) in BACK_ENDS]
        text = re.sub(r"[^\s=,]*/icpx-[^\s,]*", "", " ".join(job[tools[0] if tools else 0 :]))
        if tools:
            found.add(text)
        elif "offload-wrapper" in job[0]:
            # One command wraps all targets, each with the options that its run time gets.
            found.update(piece.strip() for piece in text.split("-kind=sycl")[1:])
    # Beside an AMD target, icpx hands the other back ends that GPU's architecture too.
    leaked = re.compile(r" (-compile-opts=)?--offload-arch=gfx\S+")
    return {text if "amdg" in text else leaked.sub("", text) for text in found}


def our_back_end_commands(*words):
    """Follows the words from a compile, through its object's note, to a link that has none."""
    command = Command.parse(["-fsycl", *words])
    with open_workspace(command.settings(), Compiler(("g++",))) as compiling:
        passes = Passes.ask(compiling, command)
        named = [[f"-fsycl-targets={name}"] for name in compiling.settings.targets]
        noted = part("a.o", note=Note([], named + passes.flags.device_link(), {}))
    found = set()
    with open_workspace(settings.load(), Compiler(("g++",))) as linking:
        chooser = device_options.chooser_for(HostLink.of(linking, Command.parse(["a.o"])))
        for job in passes.plan.device:
            name, options = chooser.choose(job.target, [noted])
            plan = jobs.ask_for_link(linking, name, [word for option in options for word in option])
            found |= back_end_commands(*plan.options)
    return found


def require_same(*words):
    tools = ["-nogpulib", f"--cuda-path={need(found_dpcpp().prefix / 'sycl-tool/cuda')}"]
    bare = back_end_commands("-fsycl", "-fsycl-link", "-fPIC", *IEEE, *tools, *words)
    assert our_back_end_commands(*IEEE, *tools, *words) == bare


def every_gpu():
    """DPC++'s headers name each GPU, also by its aliases and by its version number."""
    found = found_dpcpp()
    headers = (found.include / "sycl/ext/oneapi/experimental").glob("*architecture*")
    numbered = {n for h in headers for n in re.findall(r"intel_gpu_\d+_\d+_\d+", h.read_text())}
    named = [name for name in targets.known(found) if "_gpu_" in name]
    return named + sorted(numbered.difference(targets._refused(found, sorted(numbered))))


def test_every_gpu_name_in_pairs_gets_the_commands_of_bare_icpx():
    names = every_gpu()
    assert len(names) > 100
    half = (len(names) + 1) // 2
    with open_workspace(settings.load(), Compiler(("g++",))) as workspace:
        for first, second in zip(names[:half], names[-half:], strict=True):
            meant = {
                targets.canonical(workspace.dpcpp, workspace.cache, n) for n in (first, second)
            }
            pairs = (
                [(first, second)] if len(meant) == 2 else [(first, "spir64"), (second, "spir64")]
            )
            for pair in pairs:
                own = [
                    (f"-Xsycl-target-backend={n}", f"-options -D{n}") for n in pair if "intel" in n
                ]
                require_same(f"-fsycl-targets={','.join(pair)}", "-O2", *sum(own, ()))


@pytest.mark.parametrize(
    "words",
    [
        "amdgcn-amd-amdhsa|-Xsycl-target-backend|--offload-arch=gfx90a:xnack-",
        "amdgcn-amd-amdhsa,spir64|-Xsycl-target-backend=amdgcn-amd-amdhsa|--offload-arch=gfx950",
        "nvptx64-nvidia-cuda|-Xsycl-target-backend|--cuda-gpu-arch=sm_100",
        "nvptx64-nvidia-cuda|-O0",
        "spir64_gen-unknown-unknown|-Xsycl-target-backend=spir64_gen|-device pvc,dg2|-g",
        "spir64_gen,spir64_x86_64|-Xsycl-target-backend=spir64_gen|-device pvc|-O0",
        "intel_gpu_pvc,intel_gpu_bmg_g21|-Xsycl-target-backend=spir64_gen|-options -Dneither|-O0",
    ],
)
def test_other_spellings_get_the_commands_of_bare_icpx(words):
    require_same(*f"-fsycl-targets={words}".split("|"))


@pytest.fixture
def ocloc_calls():
    """Stands in for Intel's GPU compiler, whose version here may not know a GPU."""
    script("tools/ocloc", 'echo "$*" >> calls\nfor w; do [ "$k" = -file ] && i=$w; '
           '[ "$k" = -output ] && o=$w; k=$w; done\ncp "$i" "$o"')  # fmt: skip
    return {"PATH": f"{Path('tools').absolute()}:{os.environ['PATH']}", **STRICT}


def test_an_alias_beside_another_target_keeps_its_image_and_divides_exactly(ocloc_calls):
    words = ["-fsycl-targets=intel_gpu_dg2_g10,spir64", "-Xsycl-target-backend=intel_gpu_dg2_g10"]
    cxx(*SYCL, *words, "-options -cl-mad-enable", *KERNEL, caller("gpu"), env=ocloc_calls)
    assert re.search("acm_g10.*correctly-rounded.*-cl-mad-enable", Path("calls").read_text())
    assert (targets_of("a.out"), output_of("a.out")) == (["spir64", "spir64_gen"], "3")


def test_a_target_that_the_link_names_has_images_or_the_link_fails(built):
    said = cxx("-fsycl-targets=spir64_x86_64", caller("one"), built("one")).stderr
    assert ("made from their code for spir64" in said, output_of("a.out")) == (True, "1")
    assert "spir64_x86_64" in targets_of("a.out")
    said = cxx("-fsycl-targets=spir64,nvidia_gpu_sm_80", "main.o", built("one"), ok=False).stderr
    assert "asks for nvidia_gpu_sm_80, but its objects were compiled for spir64" in said


def test_nvidia_and_amd_link_with_no_option_and_say_what_they_lack():
    need(found_dpcpp().prefix / "sycl-tool/cuda"), need(found_dpcpp().lib / "amdgcn")
    cxx(*SYCL, "--offload-arch=sm_80,gfx950", "-Xcuda-ptxas", "-v", "-c", *KERNEL, env=STRICT)
    for _ in ("made", "cached"):
        assert re.search(r"Used \d+ registers", cxx(caller("gpu"), "kernel.o", "-o", "app").stderr)
    assert b"amdhsa--gfx950" in Path("app").read_bytes()
    said = run("sycl-tool", "doctor", "app", ok=False).stderr
    assert re.search("no image for the devices here(.|\n)*no CUDA adapter", said)
    assert "no HIP adapter" in run("sycl-tool", "bundle", "app", "-o", "dist").stdout

    toolkit = Path("cuda").absolute()
    shutil.copytree(found_dpcpp().prefix / "sycl-tool/cuda", toolkit, ignore=lambda *_: ["bin"])
    script(toolkit / "bin/fatbinary", "echo \"fatbinary fatal : Unknown option '-image'\"; exit 1")
    said = cxx("main.o", "kernel.o", f"--cuda-path={toolkit}", ok=False).stderr
    assert "CUDA 13" in said and "--with cuda" in said


def test_a_driver_that_leaves_dispatch_to_the_loader_is_served(built):
    source = """#include <string.h>
    #include <unistd.h>
    #define MARK (void *)0x4F50454E434C3331
    static void *marked[256] = {[0] = MARK, [31] = MARK};
    static struct { void **table, *data; } platform = {marked};
    static int list(unsigned room, void **out, unsigned *count) {
      if (room) *out = &platform;
      if (count) *count = 1;
      return 0;
    }
    static int no_devices(void) { return write(2, "asked", 5), -1; }
    static int keep(void *p, void *data) { return platform.data = data, 0; }
    static int info(void *p, unsigned what, size_t room, char *text, size_t *size) {
      if (room > 21) strcpy(text, "OpenCL 3.0 cl_khr_icd");
      if (size) *size = 22;
      return 0;
    }
    static void *function(void *p, const char *name) {
      if (!strcmp(name, "clGetDeviceIDs")) return no_devices;
      return strcmp(name, "clGetPlatformInfo") ? 0 : info;
    }
    void *clGetExtensionFunctionAddress(const char *name) {
      if (strstr(name, "PlatformIDs")) return list;
      if (strstr(name, "DispatchData")) return keep;
      return strstr(name, "ForPlatformKHR") ? function : function(0, name);
    }"""
    write({"driver.c": source})
    run("gcc", "-shared", "-fPIC", "driver.c", "-o", "libdriver.so")
    cxx(caller("one"), built("one"))
    result = run("./a.out", env={"OCL_ICD_FILENAMES": Path("libdriver.so").absolute()})
    assert (result.stdout, "asked" in result.stderr) == ("1 ", True)
