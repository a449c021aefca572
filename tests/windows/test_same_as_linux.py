"""weft.exe gives what the build for Linux gives, and each opens the other's files.
WEFT_EVERY=N takes every Nth trace."""
import json
import os
import subprocess

import pytest

from harness import CORPUS, EXAMPLE, ROOT, WEFT
from wine import GAME, LINUX_WEFT, output

TRACES = sorted(path for path in [*ROOT.glob("examples/*.gz"), *ROOT.glob("tests/recordings/*.zip"),
                                  *ROOT.glob("tests/stored/*.zst"), *CORPUS.glob("*/*")]
                if path.suffix != ".md" and path.name not in ("checks.tsv", "expected.tsv"))
TRACES = TRACES[::int(os.environ.get("WEFT_EVERY", 1))]
COMMANDS = "report", "info", "top", "tree", "slices", "threads", "gc"


def result(program, *words):
    done = subprocess.run([program, *words, "--format", "json"], capture_output=True, timeout=120)
    return done.returncode, done.stdout and without_shell_lines(json.loads(done.stdout))


def without_shell_lines(value):
    """Those are quoted for another shell."""
    if isinstance(value, dict):
        return {key: without_shell_lines(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(without_shell_lines, value))
    return value.replace("'\\''", "").replace("'", "") if isinstance(value, str) and "weft " in value else value


@pytest.mark.parametrize("trace", TRACES, ids=lambda path: path.name)
def test_json(trace):
    if b"cannot be read, since" in subprocess.run([WEFT, "symbols", trace, "--format=csv"], capture_output=True).stdout:
        pytest.skip("this machine has one of its ELF files")
    for command in COMMANDS:
        assert result(WEFT, command, trace) == result(LINUX_WEFT, command, trace), command


@pytest.mark.parametrize("to", ["chrome", "perfetto", "pprof", "speedscope", "folded"])
def test_exports_through_standard_output(to):
    ours, linux = (subprocess.check_output([program, "export", "-", "--to", to, "-o", "-"], input=EXAMPLE.read_bytes())
                   for program in (WEFT, LINUX_WEFT))
    start = 10 if to == "pprof" else 0  # gzip's header names the system
    assert len(linux) > 1000 and ours[start:] == linux[start:]


@pytest.mark.parametrize("writer, reader", [(WEFT, LINUX_WEFT), (LINUX_WEFT, WEFT)], ids=["to Linux", "from Linux"])
def test_stored_files_move(tmp_path, writer, reader):
    output(writer, "export", EXAMPLE, "-o", tmp_path / "saved.weft")
    for command in "gc", "top", "events":
        assert result(reader, command, tmp_path / "saved.weft") == result(writer, command, tmp_path / "saved.weft")
    collections = result(writer, "gc", EXAMPLE)[1]["collections"]
    assert result(reader, "gc", tmp_path / "saved.weft")[1]["collections"] == collections
    output(writer, "baseline", GAME, "--name", "game", "-o", tmp_path / "base.json")
    assert b"\r" not in (tmp_path / "base.json").read_bytes()
    output(reader, "check", GAME, "--baseline", tmp_path / "base.json")
