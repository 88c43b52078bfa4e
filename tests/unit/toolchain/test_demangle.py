"""Names that c++filt gives back unread are read in another spelling."""

from sycl_tool.toolchain.demangle import demangle, is_mangled

HANDED_DOWN = (
    "_ZTSZZ6launchILi256EZN8MY_T_OPSIJiEE4evalIdZNS1_4evalI3FabdZNKS4_3maxEvEUliiiE_EENSt9enable_if"
    "IXsrSt8is_classIT_E5valueEvE4typeERKS8_iRT0_RKT1_EUliiE_EEviRS8_RKSE_EUliE_EviSM_ENKUliE_clEi"
    "EUllE_"
)


def test_templates_that_hand_a_lambda_down_are_read_with_their_identifiers_whole():
    text = demangle([HANDED_DOWN])[HANDED_DOWN]
    assert text.startswith("launch<256, MY_T_OPS<int>::eval<double, MY_T_OPS<int>::eval<Fab, ")
    assert text.endswith("::operator()(int) const::{lambda(long)#1}")


def test_a_name_that_no_spelling_helps_comes_back_as_it_was():
    assert is_mangled(demangle(["_ZTSN3Foo"])["_ZTSN3Foo"])
