import pytest

from sycl_tool.dpcpp.short_names import short_name


@pytest.mark.parametrize(
    ("name", "short"),
    [
        (
            "blur<float>(sycl::_V1::queue&, float*)::{lambda(sycl::_V1::id<1>)#2}",
            "blur<float>::lambda#2",
        ),
        (
            "sycl::_V1::detail::__pf_kernel_wrapper<ns::Add<int, 4> >",
            "ns::Add<int, 4> (rounded range)",
        ),
        (
            "sycl::_V1::detail::reduction::MainKrn<Sum, (sycl::_V1::detail::reduction::strategy)4>",
            "Sum (reduction)",
        ),
        ("Wrapper<" + "Long, " * 50 + "Last>", "Wrapper<...>"),
    ],
)
def test_short_names(name, short):
    assert short_name(name) == short
