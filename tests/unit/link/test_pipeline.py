"""What a link takes, caches and refuses. The linker is real, and DPC++'s image is a recording."""

import shutil
from pathlib import Path

import pytest

from sycl_tool.errors import SyclToolError
from sycl_tool.formats import dynamic, elf, finished_images
from sycl_tool.formats.fat import Binary

from replay import STEPS, read
from support import archive

NAMED = "_Z5namedPi4Pair"


@pytest.fixture(autouse=True)
def objects(tools, run_time):
    tools.drive("-fsycl -c launches.cpp")
    Path("main.o").write_bytes(elf.empty_object())


def kernels_with_images(path):
    return [
        name for image in finished_images.images(Binary.at(Path(path))) for name in image.kernels
    ]


def test_a_member_brings_its_kernels_only_if_the_linker_takes_it(tools):
    archive("libk.a", "launches.o")
    tools.drive("main.o -L. -lk -o app")
    assert (kernels_with_images("app"), tools.ran("device link")) == ([], [])
    tools.drive(f"main.o -u {NAMED} -L. -lk -o app")
    assert len(kernels_with_images("app")) == 2


def test_a_link_with_no_device_code_runs_once(tools):
    tools.drive("main.o -o app")
    assert [step for step, _ in tools.commands] == ["link"]


def test_a_source_is_compiled_on_the_way_to_the_link(tools, run_time):
    tools.drive("-fsycl launches.cpp -pie -o app")
    assert len(kernels_with_images("app")) == 2
    assert dynamic.read(Path("app")).folders() == [run_time]


def test_an_image_is_linked_again_only_if_something_that_shapes_it_changes(tools, monkeypatch):
    def device_links(options=""):
        tools.drive(f"launches.o -o app {options}")
        return len(tools.ran("device link"))

    assert [device_links(), device_links(), device_links("-Xs -more")] == [1, 0, 1]
    monkeypatch.setenv("IGC_ShaderDumpEnable", "1")
    assert [device_links(), device_links()] == [1, 0]
    (tools.prefix / "bin/icpx.cfg").write_text("-O0")
    assert device_links() == 1
    for stored in Path("cache/v1/images").iterdir():
        stored.write_bytes(stored.read_bytes()[:-1] + b"!")
    assert device_links() == 1


def test_a_failed_device_link_names_its_objects_and_is_not_cached(tools):
    tools.fail("device link", saying="Platform name: CPU\nerror: out of registers\n")
    with pytest.raises(SyclToolError, match=r"of launches.o for spir64 failed:\nerror: out of reg"):
        tools.drive("launches.o -o app")
    assert (Path("app").exists(), [*Path("cache/v1/images").iterdir()]) == (False, [])


def test_a_function_that_the_device_link_misses_is_refused(tools):
    tools.fail("device link", saying="warning: Undefined function _Z6absentv found in x\n")
    with pytest.raises(SyclToolError, match=r"nothing defines absent\(\) for spir64"):
        tools.drive("launches.o -o app")
    assert not any(Path("cache/v1/images").iterdir())


def test_an_output_that_lacks_an_image_is_refused(tools):
    Path("drop.ld").write_text("SECTIONS { /DISCARD/ : { *images-0.o(*) } } INSERT AFTER .bss;")
    with pytest.raises(SyclToolError, match="app has no device image for these kernels"):
        tools.drive("launches.o -Wl,-T,drop.ld -o app")
    assert not Path("app").exists()


def test_a_kernel_that_has_only_moved_keeps_its_name(tools):
    header, tools.header = tools.header, tools.header.replace("return 29;", "return 99;")
    assert header != tools.header
    tools.drive("-fsycl -c launches.cpp -o other.o")
    tools.drive("launches.o other.o -Wl,-z,muldefs -o app")
    assert [name for name in kernels_with_images("app") if "U14l_" in name] == []


def test_a_librarys_kernels_get_tags(tools):
    tools.drive("-shared launches.o -o libk.so")
    assert len(finished_images.tagged_kernels(Binary.at(Path("libk.so")))) == 2


def test_a_file_that_fell_back_must_not_share_a_disputed_type(tools):
    tools.host_object = STEPS / "gcc-wider.o"
    tools.drive("-fsycl -c launches.cpp")
    tools.drive("launches.o main.o -o app")
    shutil.copy(STEPS / "gcc-wider.o", "user.o")
    with pytest.raises(SyclToolError, match=r"shares named\(int\*, Pair\) with user.o"):
        tools.drive("launches.o user.o -o app")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-static", "Drop -static"),
        ("-fsycl-targets=nvptx64-nvidia-cuda", "its objects were compiled for spir64"),
        ("-qmkl=cluster", "only parallel and sequential"),
        ("-qmkl", "no libmkl_intel_ilp64.so; `sycl-tool install --with mkl`"),
    ],
)
def test_a_link_that_cannot_work_says_why(tools, options, message):
    with pytest.raises(SyclToolError, match=message):
        tools.drive(f"launches.o -o app {options}")


def test_a_cpu_image_can_be_made_from_generic_code(tools, capfd):
    tools.drive("launches.o -fsycl-targets=spir64,spir64_x86_64 -o app")
    assert "that image is made from their code for spir64" in capfd.readouterr().err
    assert len(tools.ran("device link")) == 2


def test_a_shared_library_keeps_its_device_functions_for_its_users(tools):
    tools.drive("-shared launches.o -o libk.so")
    library = Binary.at(Path("libk.so"))
    assert ["_Z5twicei" in part.defines for part in library.parts] == [True]
    assert any(name.startswith("sycl_tool_link_again") for name in library.elf.dynamic_names())


def test_a_partial_link_keeps_device_code_and_a_prelink_finishes_it(tools):
    tools.drive("-r launches.o main.o -o joined.o")
    assert [part.prelinked for part in Binary.at(Path("joined.o")).parts] == [False]
    tools.drive("-fsycl-prelink joined.o -o ready.o")
    assert [part.prelinked for part in Binary.at(Path("ready.o")).parts] == [True]
    tools.drive("ready.o -o app")
    assert len([name for name in kernels_with_images("app") if "U14l_" in name]) == 2
    assert tools.ran("device link") == []


def test_fsycl_link_gives_the_images_alone(tools):
    tools.drive("-fsycl -fsycl-link launches.o -o images.o")
    made = Binary.at(Path("images.o"))
    assert (made.elf.mentions("__CLANG_OFFLOAD"), NAMED in made.host_definitions) == (True, False)


def test_the_linkers_depfile_has_no_temporary_file(tools):
    tools.drive("launches.o -Wl,--dependency-file=app.d -o app")
    assert ("launches.o" in read("app.d"), "images" in read("app.d")) == (True, False)


def test_of_two_members_with_one_name_the_right_one_counts(tools):
    Path("plain").mkdir()
    shutil.copy("main.o", "plain/launches.o")
    archive("libk.a", "plain/launches.o", "launches.o", flags="qcs")
    tools.drive(f"main.o -u {NAMED} libk.a -o app")
    assert len(kernels_with_images("app")) == 2
