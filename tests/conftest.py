import os
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).with_name("cli")))

# No test asks a symbol server that it has not started.
for variable in "DEBUGINFOD_URLS", "DEBUGINFOD_CACHE_PATH", "_NT_SYMBOL_PATH":
    os.environ.pop(variable, None)

pytest.register_assert_rewrite("harness", "exports")

from harness import run  # noqa: E402


@pytest.fixture
def save(tmp_path):
    """Writes bytes, or a trace under construction, to a file that has no telling name."""
    def write(content, name="input"):
        path = tmp_path / name
        path.write_bytes(bytes(content))
        return path
    return write


@pytest.fixture(scope="session")
def perf(tmp_path_factory):
    """Skips the test where the kernel gives `weft record` no samples."""
    said = run("record", "-o", tmp_path_factory.mktemp("probe") / "out", "--", "true").stderr
    if "no CPU samples" in said:
        pytest.skip(said.splitlines()[0])
