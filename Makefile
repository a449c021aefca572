# A thin front for CMake.
BUILD ?= build
JOBS ?= $(shell nproc 2>/dev/null || echo 2)
MAKEFLAGS += --no-print-directory

.PHONY: all demo test test-spark bench docs clean

all:
	@scripts/packages build viewer
	cmake -S . -B $(BUILD) -DWEFT_TESTS=OFF
	cmake --build $(BUILD) -j $(JOBS)

demo: all
	$(BUILD)/weft report examples/net10-workstation.nettrace.gz

test:
	@scripts/packages build viewer test
	cmake -S . -B $(BUILD) -DWEFT_TESTS=ON
	cmake --build $(BUILD) -j $(JOBS)
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure
	@grep -h "^SKIPPED" $(BUILD)/Testing/Temporary/LastTest.log || true

test-spark: all
	@scripts/packages test
	scripts/conda duckdb && scripts/conda spark-submit
	WEFT_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/cli PYTHONDONTWRITEBYTECODE=1 pytest-3 -q -p no:cacheprovider tests/spark

bench: all
	@scripts/packages bench
	python3 -B bench/bench.py $(BUILD)/weft $(ONLY)

docs: all
	python3 scripts/reference.py $(BUILD)/weft

clean:
	rm -rf $(BUILD)
