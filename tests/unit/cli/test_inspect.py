import json


def test_inspect_shows_each_member_with_its_parts_and_kernels(sycl_tool):
    fat, other = json.loads(sycl_tool("inspect libk.a --json"))["members"]
    assert (other["kind"], [part["target"] for part in fat["parts"]]) == ("other", ["spir64"])
    assert "named(int*, Pair)::Sum" in sycl_tool("inspect libk.a")
    assert "sycl spir64: image" in sycl_tool("inspect app")
