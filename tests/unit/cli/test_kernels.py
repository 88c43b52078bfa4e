import json


def test_the_kernels_of_a_program_have_places_and_sizes(sycl_tool):
    rows = json.loads(sycl_tool("inspect app --kernels --json"))["kernels"]
    assert sorted(row["line"] for row in rows) == [29, 32]
    assert all(row["targets"][0]["size"] for row in rows)
    assert "launches.cpp:32" in sycl_tool("inspect libk.a --kernels")
