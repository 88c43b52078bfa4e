import pytest

from sycl_tool.dpcpp import integration
from sycl_tool.errors import FormatError

from recordings import NAMED, UNNAMED, each_version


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
