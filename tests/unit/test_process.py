"""Programs that we start."""

from sycl_tool import process


def test_a_program_gives_all_its_output_and_its_exit_code():
    result = process.run(["sh", "-c", "echo a; sleep 0.1; echo b; exit 3"])
    assert (result.code, result.stdout) == (3, b"a\nb\n")
