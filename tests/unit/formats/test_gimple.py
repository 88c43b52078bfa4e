from sycl_tool.formats import gimple

from support import RECORDED

PACKED = [f"_ZZ6packedIJiiEEvDpT_ENKUlvE{number}_clEv" for number in ("", 0, 1)]


def test_gcc_lists_lambdas_as_written_whichever_runs_first():
    positions = gimple.lambda_positions((RECORDED / "lambdas/gcc.txt").read_text())
    assert [positions[symbol] for symbol in PACKED] == [0, 1, 2]
    # The right side runs first.
    assert [positions[f"_ZZ8assignedPbENKUlvE{n}_clEv"] for n in ("", 0)] == [0, 1]
