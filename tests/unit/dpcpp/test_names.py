import pytest

from sycl_tool.dpcpp import names
from sycl_tool.formats import kernel_tags

from recordings import NAMED, UNNAMED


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
