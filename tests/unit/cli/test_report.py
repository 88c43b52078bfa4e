from pathlib import Path

from sycl_tool.cli import report

from replay import read


def test_overlapping_jobs_get_rows_of_their_own_in_a_trace():
    jobs = [{"output": "o", "start": start, "seconds": 2, "steps": []} for start in (5, 6, 7)]
    events = report.trace(jobs)["traceEvents"]
    assert [(e["ts"], e["pid"]) for e in events] == [(0, 1), (1_000_000, 2), (2_000_000, 1)]


def test_the_report_counts_files_and_groups_their_reasons(sycl_tool):
    said = " ".join(sycl_tool("report --trace trace.json").split())
    assert "Files with device code 1 on the host compiler 1" in said
    assert "needs-text: 1 file, first at launches.cpp" in said
    assert "link app" in read("trace.json")
    Path("empty").mkdir()
    assert "no records" in sycl_tool("report empty")
