# Every target sets up what it needs: a virtual environment in .venv, and DPC++ if none is found.

PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: demo unit test bench lint setup

demo: setup
	.venv/bin/sycl-tool demo

unit: .venv/installed
	.venv/bin/python -m pytest -n 2 tests/unit $(ARGS)

test: setup
	.venv/bin/python -m pytest -n 2 --dist loadfile $(ARGS)

bench: setup
	.venv/bin/python benchmarks/run.py $(ARGS)

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

setup: .venv/installed
	.venv/bin/python -m compileall -q sycl_tool
	.venv/bin/sycl-tool install --if-missing

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --editable '.[test,lint]'
	touch $@
