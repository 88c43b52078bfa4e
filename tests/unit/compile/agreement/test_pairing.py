from sycl_tool.compile.agreement import pairing
from sycl_tool.compile.agreement.pairing import Launch
from sycl_tool.formats.layouts import Kind, Place, Type


def launch(key, place, name="f()::{lambda()#1}", *, end=None, stable_name=0):
    held = Type(Kind.RECORD, "", 1, place=Place(*place), head_end=end and Place("k.cpp", *end))
    return Launch(key, name, "f()::{lambda()#1}", held, stable_name)


def paired(launches, kernels):
    found = pairing.pair(launches, kernels, str.__eq__)
    return {host.key: device.key for host, device in found.paired.items()}, len(found.ties)


def test_lambdas_pair_by_file_line_and_column():
    places = [("a.hpp", 2, 5), ("b.hpp", 2, 5), ("a.hpp", 2, 30), ("a.hpp", 3, 5)]
    kernels = [launch(n, place, end=(place[1], place[2] + 4)) for n, place in enumerate(places)]
    launches = [launch(n, place) for n, place in reversed([*enumerate(places)])]
    assert paired(launches, kernels) == ({n: n for n in range(4)}, 0)


def test_a_lambda_in_anothers_captures_is_known_by_where_those_end():
    kernels = [
        launch("outer", ("k.cpp", 1, 5), end=(2, 40)),
        launch("inner", ("k.cpp", 1, 15), end=(1, 20)),
    ]
    launches = [launch("first", ("k.cpp", 1, 20)), launch("second", ("k.cpp", 2, 40))]
    assert paired(launches, kernels) == ({"first": "inner", "second": "outer"}, 0)


def test_lambdas_at_one_place_tie_unless_dpcpp_has_named_the_same_set():
    def three(names):
        return [launch(name, ("k.cpp", 1, 1), stable_name=name) for name in names]

    assert paired(three([0, 0, 0]), three([1, 2, 3])) == ({}, 1)
    assert paired(three([2, 1, 3]), three([1, 2, 3])) == ({1: 1, 2: 2, 3: 3}, 0)
    assert paired(three([2, 3, 4]), three([1, 2, 3])) == ({}, 1)


def test_names_from_line_numbers_pair_by_their_lambdas():
    launches = [launch(n, ("k.cpp", n, 1), f"At<{n}>") for n in (11, 13)]
    kernels = [launch(n + 2, ("k.cpp", n, 1), f"At<{n + 2}>") for n in (11, 13)]
    assert paired(launches, kernels) == ({11: 13, 13: 15}, 0)
