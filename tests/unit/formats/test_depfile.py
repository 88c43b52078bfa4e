from hypothesis import given
from hypothesis import strategies as st

from sycl_tool.formats import depfile


@given(st.lists(st.text("ab $#é/").map(lambda stem: f"{stem}.h"), unique=True))
def test_depfiles_keep_any_path(paths):
    assert depfile.prerequisites(depfile.render(["x"], paths).decode()) == paths
