"""The records behind `sycl-tool report`, and how names are shortened for it."""

from pathlib import Path

import pytest

from sycl_tool import errors, process, records, settings
from sycl_tool.cli import report
from sycl_tool.dpcpp.short_names import short_name


@pytest.fixture
def chosen(tmp_path):
    return settings.load({"RECORDS_DIR": f"{tmp_path}/records", "CACHE_DIR": f"{tmp_path}/cache"})


def record(chosen, output, text="x"):
    Path(output).write_text(text)
    records.write(chosen, output, [records.timed(process.now())], None)


def stored(chosen):
    return [path for path in Path(chosen.records_dir).rglob("*") if path.is_file()]


def test_records_of_outputs_that_are_gone_do_not_pile_up(chosen, monkeypatch):
    monkeypatch.setattr(records, "_SHARDS", 16)
    for number in range(200):
        record(chosen, f"{number}.o")
        Path(f"{number}.o").unlink()
    assert len(stored(chosen)) <= 16


def test_an_object_that_another_tool_replaced_and_a_damaged_record_do_not_show(chosen):
    for name in ("kept.o", "replaced.o"):
        record(chosen, name)
    Path("replaced.o").write_text("longer")
    assert [Path(one["output"]).name for one in records.below(chosen, ".")] == ["kept.o"]
    for path in stored(chosen):
        path.write_text('{"format": 1, "out')
    assert records.below(chosen, ".") == []


def test_without_a_writable_state_folder_records_go_to_the_cache(chosen):
    Path(chosen.records_dir).write_text("a file is in the way")
    record(chosen, "f.o")
    assert len(records.below(chosen, ".")) == 1


def test_overlapping_jobs_get_rows_of_their_own_in_a_trace():
    jobs = [{"output": "o", "start": start, "seconds": 2, "steps": []} for start in (5, 6, 7)]
    events = report.trace(jobs)["traceEvents"]
    assert [(e["ts"], e["pid"]) for e in events] == [(0, 1), (1_000_000, 2), (2_000_000, 1)]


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


def test_a_long_list_of_long_names_stays_short():
    text = errors.listed(f"start{'x' * 9000}end{number}" for number in range(100))
    assert len(text) < 4000
    assert all(part in text for part in ("start", "end0", "and 88 more"))
