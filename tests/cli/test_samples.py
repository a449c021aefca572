"""Every sample file: in tiny chunks, cut short and damaged. The checks are in unit/sample_check.c."""
import subprocess

import pytest

from harness import BUILD, ROOT, corpus


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.gz")) + corpus("nettrace/*.gz"),
                         ids=lambda path: path.name)
def test_sample(path):
    done = subprocess.run([BUILD / "tests/sample_check", path], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
