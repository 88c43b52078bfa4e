"""Which name and options each target's device link gets."""

import shlex

import pytest

from sycl_tool.cmdline.command import parse_options
from sycl_tool.formats.notes import Note
from sycl_tool.formats.target import Target
from sycl_tool.link.device_options import Chooser

from support import part

PVC = Target("sycl", "spir64_gen-unknown-unknown", "pvc")
GEN = PVC._replace(arch="")
AMD = Target("sycl", "amdgcn-amd-amdhsa", "gfx950")


def chosen(target, compiled="", linked="", asked=()):
    def options(text):
        return [option.words for option in parse_options(shlex.split(text))]

    def canonical(name):
        return {"intel_gpu_12_60_7": "intel_gpu_pvc"}.get(name, name.split("-")[0])

    noted = part("a.o", note=Note([], options(compiled), {}))
    name, words = Chooser(options(linked), asked, canonical, lambda: True).choose(target, [noted])
    return name, shlex.join(word for option in words for word in option)


def test_an_alias_keeps_its_spelling_and_its_options():
    compiled = "-fsycl-targets=intel_gpu_12_60_7 -Xsycl-target-backend=intel_gpu_12_60_7 -a"
    assert chosen(PVC, compiled) == ("intel_gpu_12_60_7", "-Xsycl-target-backend -a")
    assert chosen(PVC, compiled, asked=["intel_gpu_pvc"]) == (
        "intel_gpu_pvc",
        "-Xsycl-target-backend -a",
    )


@pytest.mark.parametrize("other", ["spir64_gen", "intel_gpu_acm_g10", "spir64"])
def test_options_for_one_target_do_not_reach_another(other):
    assert (
        chosen(PVC, linked=f"-Xsycl-target-backend={other} -a -Xdevice-post-link={other} -b")[1]
        == ""
    )


def test_the_links_device_replaces_the_compiles():
    assert chosen(GEN, "-Xs '-device pvc -x'", "-Xs '-device dg2'")[1] == "-Xs -x -Xs '-device dg2'"


def test_a_triple_gets_this_gpus_architecture_alone():
    both = "-Xsycl-target-backend --offload-arch=gfx90a -Xsycl-target-backend --offload-arch=gfx950"
    wanted = AMD.triple, "-Xsycl-target-backend --offload-arch=gfx950"
    assert chosen(AMD, f"-fsycl-targets={AMD.triple} {both}") == wanted
    assert chosen(AMD, asked=[AMD.triple]) == wanted
    assert chosen(AMD, both) == ("amd_gpu_gfx950", "")


@pytest.mark.parametrize(
    ("target", "linked", "is_rounded"),
    [
        (PVC, "", True),
        (AMD, "", False),
        (PVC, "-fp-model=fast", False),
        (PVC, "-fno-offload-fp32-prec-div", False),
    ],
)
def test_division_is_rounded_correctly_unless_the_user_chooses(target, linked, is_rounded):
    assert (
        "-foffload-fp32-prec-sqrt" in chosen(target, "-fp-model=precise", linked)[1]
    ) == is_rounded
