"""Every sample file: in tiny chunks, cut short and damaged. The checks are in unit/sample_check.c."""
import re
import subprocess

import pytest

from archives import tarred
from harness import BUILD, ROOT, corpus

OURS = sorted([*ROOT.glob("examples/*"), *ROOT.glob("tests/stored/*.zst"),
               ROOT / "tests/recordings/otel-busy.tar.gz"])
SAMPLES = [pytest.param(path, id=path.name) for path in OURS
           if path.is_file() and path.suffix not in (".md", ".c", ".py", ".wprp")]
SAMPLES += corpus("nettrace/*.gz") + corpus("etl/*.etl") + corpus("etl/*.zip") + corpus("counters/perf*.tsv")
SAMPLES += corpus("capture/v[15]*.capture") + corpus("method-log/[er][qo]*.bin")
for name in "ctf2-*", "rec-cyg", "rec-dotnet31-discard", "kernel-simple", "kernel-big-endian", "perf-converted":
    SAMPLES += corpus(f"ctf/{name}.tar.zst")
for pattern in ("chrome/catapult-[afn]*.json", "chrome/devtools-66*", "chrome/cmake*", "perfetto/android-memory*",
                "perfetto/android-compact*", "perf/workers-[dtz]*", "perf/group-read*", "perf/quipper-piped*",
                "perf/quipper-ctx*", "perf/forks*", "ftrace/atrace-small*", "ftrace/trace-cmd-default*",
                "profiles/*.pprof", "profiles/node-20*", "profiles/*ed.speedscope.json", "profiles/vertx*",
                "formats/*.gz", "formats/*.json"):
    SAMPLES += corpus(pattern)
UNMARKED = re.compile(r"json|otel|pftrace|pipe|txt|pprof|cpuprofile|collapsed|\.csv|\.tsv|\.bin")


@pytest.mark.parametrize("path", SAMPLES)
def test_sample(path, tmp_path):
    if path.parent.name == "ctf":
        subprocess.run(["tar", "--zstd", "-xf", path, "-C", tmp_path], check=True)
        files = sorted(tmp_path.rglob("*"), key=lambda file: (file.name != "metadata", file))  # a cut costs streams
        path = tmp_path / "folder.tar"
        path.write_bytes(tarred(**{str(file): file.read_bytes() for file in files if file.is_file()}))
    words = [BUILD / "tests/sample_check", path] + ["unmarked"] * bool(UNMARKED.search(path.name))
    done = subprocess.run(words, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
