"""Every sample file: in tiny chunks, cut short and damaged. The checks are in unit/sample_check.c."""
import subprocess

import pytest

from harness import BUILD, ROOT, corpus

SAMPLES = [pytest.param(path, id=path.name) for path in sorted(ROOT.glob("examples/*")) if path.suffix != ".md"]
SAMPLES += corpus("nettrace/*.gz") + corpus("etl/*.etl") + corpus("etl/*.zip") + corpus("counters/perf*.tsv")


@pytest.mark.parametrize("path", SAMPLES)
def test_sample(path):
    done = subprocess.run([BUILD / "tests/sample_check", path], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
