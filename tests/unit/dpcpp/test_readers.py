"""Our readers of DPC++'s text, on what each version wrote."""

import pytest

from sycl_tool.dpcpp import device_link, integration, names, record_dump
from sycl_tool.errors import FormatError
from sycl_tool.formats import kernel_tags, spirv

from support import RECORDED, part

VERSIONS = sorted(RECORDED.glob("dpcpp-*"))
NAMED, UNNAMED = "_ZTSZ5namedPiP4DatasE3Sum", "_ZTSZ7unnamedPiEUlvE_"
each_version = pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)


@each_version
def test_the_integration_header(folder):
    header = (folder / "header.txt").read_text()
    kernels = integration.kernels(header, [NAMED, UNNAMED])
    assert [(k.name, k.place.line, k.esimd) for k in kernels] == [
        (NAMED, 15, False),
        (UNNAMED, 18, False),
    ]
    assert [parameter.offset for parameter in kernels[0].parameters] == [0, 8, 16]
    code = integration.Integration(header, "", kernels, {})
    assert not any(integration.text_beyond_slots(code, ["SYCL_LANGUAGE_VERSION"]))
    with_footer = integration.text_beyond_slots(code._replace(footer="int footer;"), [])
    assert [word in with_footer.header for word in ("Sum;", "KernelInfo<", "detail")] == [0, 0, 1]
    defining = code._replace(footer="__sycl_x_registration::__sycl_x_registration() {}")
    assert integration.text_beyond_slots(defining, ["SYCL_LANGUAGE_VERSION"]).header
    whole = defining._replace(header=f"{header}__sycl_x_registration __sycl_x_registrar;")
    moved = integration.text_beyond_slots(whole, ["SYCL_LANGUAGE_VERSION"])
    assert (moved.header, "init_priority" in moved.footer) == ("", True)
    for old, new in (("KernelInfoData", "Renamed"), ("getName", "name"), ("_pointer", "_novel")):
        with pytest.raises(FormatError):
            integration.kernels(header.replace(old, new), [NAMED, UNNAMED])


@each_version
def test_the_dump_of_layouts(folder):
    text = (folder / "layouts.txt").read_text()
    dump = record_dump.parse(text)
    kernel = dump.objects[NAMED]
    assert [(m.name, m.offset) for m in kernel.members] == [("out", 0), ("data", 8), ("n", 16)]
    data = [(m.name, m.bit_offset, m.width) for m in kernel.members[1].type.target.members]
    assert data == [("tag", 0, 0), ("low", 8, 3), ("high", 11, 4), ("values", 32, 0)]
    assert (kernel.place.line, "Data" in dump.used) == (15, True)
    assert (kernel.head_end[1:], kernel.mangled) == ((15, 23), "_ZTSZ5namedPiP4DatasEUlvE_")
    with pytest.raises(FormatError):
        record_dump.parse(text.replace("::opened<", "::renamed<"))


@pytest.mark.parametrize(
    ("said", "image"),
    [
        ("warning: Undefined function _Z6absentv found in a.bc. This may result in errors.", b""),
        ("", spirv.import_of(b"_Z6absentv") + spirv.import_of(b"__devicelib_sinf")),
        ("CompilerException Failed to lookup symbol\nSymbols not found: [ _Z6absentv ]", None),
    ],
    ids=["a warning", "the image", "a back end's failure"],
)
def test_an_undefined_function_shows_in(said, image):
    parts = [part("k", needs="_Z6absentv sinf __devicelib_sinf own"), part("f", defines="own")]
    assert device_link.undefined(said, image, parts) == ["_Z6absentv"]


@pytest.mark.parametrize(
    ("name", "is_local"),
    [
        (NAMED, False),
        (UNNAMED, False),
        ("_ZTSN12_GLOBAL__N_14FillE", True),
        ("_ZTSZL3runvEUlvE_", True),
        ("_ZN15__sycl_kernel_n4globEPi", False),
        ("_ZN26__sycl_kernel__GLOBAL__N_15storeEPi", True),
        ("_ZL16__sycl_kernel_stPi", True),
    ],
)
def test_file_local_kernels_get_names_of_their_own(name, is_local):
    renamed = {names.made_unique([name], salt * 16).get(name, name) for salt in "ab"}
    assert len(renamed) == (2 if is_local else 1)
    assert set(map(kernel_tags.as_written, renamed)) == {name}


@pytest.mark.parametrize(
    ("mangled", "wanted"),
    [
        ("7ConvertIL4Type3ELS3_2EE", "_ZTS7ConvertIL4Type3ELS0_2EE"),
        ("4PairI4EdgeS3_E", "_ZTS4PairI4EdgeS0_E"),
        ("3BoxI2EQS3_E", "_ZTS3BoxI2EQS0_E"),
    ],
)
def test_a_number_before_an_e_may_be_a_value_or_a_length(mangled, wanted):
    assert wanted in names.of_argument(mangled, earlier=3)
