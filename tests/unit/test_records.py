from pathlib import Path

import pytest

from sycl_tool import process, records, settings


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


def test_the_oldest_records_make_room_at_the_size_limit(chosen, monkeypatch):
    monkeypatch.setattr(records, "_SHARDS", 2)
    limited = settings.load({"RECORDS_DIR": chosen.records_dir, "RECORDS_SIZE": "4K"})
    for number in range(100):
        record(limited, f"{number}.o")
    assert 0 < sum(path.stat().st_size for path in stored(limited)) <= 4096
    assert records.of(limited, "99.o")
    assert not records.of(limited, "0.o")


def test_records_can_be_switched_off(chosen):
    record(settings.load({"RECORDS_DIR": chosen.records_dir, "RECORDS": "off"}), "f.o")
    assert not Path(chosen.records_dir).exists()
