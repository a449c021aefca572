# A thin front for CMake.
BUILD ?= build
JOBS ?= $(shell nproc 2>/dev/null || echo 2)
MAKEFLAGS += --no-print-directory
PREFIX ?= /usr/local
WEFT_CORPUS ?= ../shared/corpus
CHECK = $(WEFT_CORPUS)/../tools/check
ARM64_FOLDERS ?= capture chrome etl perf perfetto
PYTEST = PYTHONPATH=tests/cli PYTHONDONTWRITEBYTECODE=1 pytest-3 -q -rs --tb=short -p no:cacheprovider

.PHONY: all demo install package wheel test test-install test-memory test-threads windows test-windows test-arm64 test-spark fuzz bench docs clean

all:
	@scripts/packages build viewer
	cmake -S . -B $(BUILD) -DWEFT_TESTS=OFF -DCMAKE_INSTALL_PREFIX="$(PREFIX)"
	cmake --build $(BUILD) -j $(JOBS)

demo: all
	$(BUILD)/weft report examples/journal.weft.zip

install: all
	DESTDIR="$(DESTDIR)" cmake --install $(BUILD)
	@cp $(BUILD)/install_manifest.txt $(BUILD)/installed.txt # which packaging does not overwrite

package: override PREFIX = /usr
package: all
	@scripts/packages package
	cd $(BUILD) && cpack

wheel: all
	python3 -B python/make_wheel.py $(BUILD)

test:
	@scripts/packages build viewer test
	cmake -S . -B $(BUILD) -DWEFT_TESTS=ON
	cmake --build $(BUILD) -j $(JOBS)
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure
	@grep -h "^SKIPPED" $(BUILD)/Testing/Temporary/LastTest.log || true

test-install:
	@scripts/packages build viewer test package install
	$(PYTEST) tests/install

test-memory:
	@scripts/packages build viewer test lint
	CC=clang cmake -S . -B build-memory -DWEFT_SANITIZE=ON -DWEFT_WERROR=ON
	cmake --build build-memory -j $(JOBS)
	ASAN_OPTIONS=malloc_context_size=4:quarantine_size_mb=64 ctest --test-dir build-memory -j $(JOBS) --output-on-failure \
	    -E '^web_(firefox|dense)_'

# Without TZ, glibc frees its zone's name at each mktime(), under a lock that the sanitizer cannot see.
test-threads:
	@scripts/packages build viewer test lint
	CC=clang cmake -S . -B build-threads -DWEFT_SANITIZE_THREADS=ON
	cmake --build build-threads -j $(JOBS)
	TZ=UTC TSAN_OPTIONS=halt_on_error=1 ctest --test-dir build-threads -j $(JOBS) --output-on-failure \
	    -R '^cli_(.*_samples|view|scale|library|early_reading|mcp)$$'

fuzz:
	@scripts/packages build viewer test lint
	scripts/fuzz all -max_total_time=900

windows:
	@scripts/packages build viewer windows
	libraries=$$(scripts/windows-libraries) && \
	    cmake -S . -B build-windows --no-warn-unused-cli --toolchain cmake/cross/windows.cmake -DWEFT_LIBRARIES="$$libraries"
	cmake --build build-windows -j $(JOBS)
	cd build-windows && cpack

test-windows: all windows
	@scripts/packages test
	scripts/test-windows

test-arm64:
	@scripts/packages build test arm64
	libraries=$$(scripts/arm64-libraries) && cmake -S . -B build-arm64 --toolchain cmake/cross/arm64.cmake \
	    -DWEFT_LIBRARIES="$$libraries" -DWEFT_VIEWER=OFF -DWEFT_WERROR=ON
	cmake --build build-arm64 -j $(JOBS) -t weft unit_tests
	ctest --test-dir build-arm64 -j $(JOBS) --output-on-failure -R '_test$$'
	@if [ -x $(CHECK) ]; then $(CHECK) --disputed tests/disputed.tsv tests/programs/on_arm64 $(ARM64_FOLDERS); \
	    else echo "The known answers are skipped: there is no corpus."; fi

test-spark: all
	@scripts/packages test
	scripts/conda duckdb && scripts/conda spark-submit
	WEFT_BUILD=$(abspath $(BUILD)) $(PYTEST) tests/spark

bench: all
	@scripts/packages bench
	python3 -B bench/bench.py $(BUILD)/weft $(ONLY)

docs: all
	python3 scripts/reference.py $(BUILD)/weft

clean:
	rm -rf $(BUILD)
