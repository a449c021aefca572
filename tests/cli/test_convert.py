"""Where exports go: names, several inputs, failures, and a watched folder."""
import gzip
import os
import resource
import signal
import subprocess
import time

import pytest

from harness import EXAMPLE, WEFT, needs_linux, refusal, run
from method_log import method_log
from test_ctf import JOBS, jobs, metadata

LOG = method_log((1, 1, 0, "A"), (1, 1, 5))


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_the_extension_decides_unless_told(save, tmp_path):
    run("export", save(LOG), "-o", tmp_path / "a.folded.gz")
    run("export", save(LOG), "-o", tmp_path / "b.json", "--to", "folded")
    assert gzip.decompress((tmp_path / "a.folded.gz").read_bytes()) == (tmp_path / "b.json").read_bytes() == b"A 5\n"
    assert "export needs --to" in refusal("export", save(LOG), "-o", tmp_path / "c.txt", status=2)
    assert "--weight" in refusal("export", save(LOG), "--to", "chrome", "--weight", "bytes", status=2)


def test_each_goes_on_past_a_bad_input_and_gives_no_name_twice(save, tmp_path):
    inputs = [save(LOG, "a.bin"), save(b"junk", "b.bin"), save(gzip.compress(LOG), "a.log.gz")]
    done = run("export", *inputs, "--each", "--to", "folded", "-o", tmp_path / "out", status=3)
    assert "b.bin: is in no format" in done.stderr and "1 of 3 inputs" in done.stderr
    assert names(tmp_path / "out") == ["a.folded", "a.log.gz.folded"]
    run("export", inputs[0], save(LOG, "c.bin"))  # method logs need no options
    assert [name for name in names(tmp_path) if name.endswith(".json")] == ["a.speedscope.json", "c.speedscope.json"]


def test_an_input_is_never_overwritten(save, tmp_path):
    path = save(LOG, "a.capture")
    assert "would be overwritten" in refusal("export", path, "-o", path, status=2)
    assert "would be overwritten" in refusal("export", tmp_path, "-o", path, status=2)
    run("export", path, "--each", "--to", "capture")
    run("export", save(LOG, "a.bin"), "--each", "--to", "capture")
    assert (path.read_bytes(), names(tmp_path)) == (LOG, ["a-2.capture", "a.bin", "a.bin.capture", "a.capture"])
    (tmp_path / "ctf").mkdir()
    save(metadata(JOBS), "ctf/metadata")
    assert "would be overwritten" in refusal("info", tmp_path / "ctf", "-o", save(jobs()[0], "ctf/stream"), status=2)


@needs_linux
def test_a_full_disk_leaves_the_older_file(save, tmp_path):
    older = save(b"older", "out.json")
    assert "cannot be written" in refusal("export", save(gzip.decompress(EXAMPLE.read_bytes())), "-o", older, status=3,
                                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999)))
    assert (older.read_bytes(), names(tmp_path)) == (b"older", ["input", "out.json"])


def wait_for(path):
    for _ in range(600):
        if path.exists():
            return path.read_bytes()
        time.sleep(0.05)
    raise AssertionError(f"{path} never came")


def test_watch_leaves_a_recording_of_the_same_name_alone(save, tmp_path):
    recording = save(b"older", "a.capture")
    save(LOG, "a.bin")
    with subprocess.Popen([WEFT, "watch", tmp_path, "--to", "capture"], stdout=subprocess.PIPE) as watch:
        try:
            wait_for(tmp_path / "a.bin.capture")
        finally:
            watch.terminate()
    assert recording.read_bytes() == b"older"


@needs_linux
def test_watch_waits_for_the_writer_skips_what_is_done_and_stops_cleanly(save, tmp_path):
    save(LOG, "done.bin")
    save(b"kept", "done.folded")
    save(b"notes", "a.txt")
    with open(tmp_path / "a.bin", "wb", buffering=0) as slow:
        slow.write(LOG[:-33])
        watch = subprocess.Popen([WEFT, "watch", "--to", "folded"], stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                 env={**os.environ, "MTGPROFILER_DATADIR": str(tmp_path)})
        try:
            save(LOG, "z.bin")
            assert wait_for(tmp_path / "z.folded") == b"A 5\n" and not (tmp_path / "a.folded").exists()
            slow.write(LOG[-33:])
            slow.close()
            assert wait_for(tmp_path / "a.folded") == b"A 5\n"
        finally:
            watch.send_signal(signal.SIGINT)
            watch.communicate(timeout=60)
    assert (watch.returncode, (tmp_path / "done.folded").read_bytes()) == (0, b"kept")
    assert "is not a folder" in refusal("watch", tmp_path / "none", status=3)


def test_a_name_that_is_made_up_does_not_take_an_original_s_place(save, tmp_path):
    original = save(b"original", "a.json")
    os.utime(original, (1, 1))
    run("export", save(LOG, "a.bin"), "--each", "--to", "chrome")
    (tmp_path / "a.bin.json").unlink()
    with subprocess.Popen([WEFT, "watch", tmp_path, "--to", "chrome"], stdout=subprocess.PIPE) as watch:
        try:
            wait_for(tmp_path / "a.bin.json")
        finally:
            watch.terminate()
    assert original.read_bytes() == b"original"


@needs_linux
def test_standard_output_by_its_path_is_added_to(save):
    log = save(b"before\n", "log")
    with open(log, "ab") as output:
        subprocess.run([WEFT, "export", save(LOG), "--to", "folded", "-o", "/dev/stdout"], stdout=output, check=True)
    assert log.read_bytes() == b"before\nA 5\n"


def test_a_whole_format_takes_no_kind(tmp_path):
    assert "every kind" in refusal("export", EXAMPLE, "-o", tmp_path / "a.weft", "--kind", "managed", status=2)


def test_a_numbered_name_does_not_take_an_original_s_place(save, tmp_path):
    run("export", save(LOG, "log.bin"), "-o", tmp_path / "run.json")
    original = save(b"original", "run-2.json")
    run("export", tmp_path / "run.json", "--each", "--to", "chrome")
    assert original.read_bytes() == b"original" and (tmp_path / "run-3.json").exists()


def test_watch_keeps_the_longer_name_that_it_once_gave(save, tmp_path):
    for name in "a.folded", "a.log.folded":
        os.utime(save(b"old", name), (1, 1))
    save(LOG, "a.log")
    save(LOG, "z.log")
    with subprocess.Popen([WEFT, "watch", tmp_path, "--to", "folded"], stdout=subprocess.PIPE) as watch:
        try:
            wait_for(tmp_path / "z.folded")
        finally:
            watch.terminate()
    assert [(tmp_path / name).read_bytes() for name in ("a.folded", "a.log.folded")] == [b"old", b"A 5\n"]


def watch_once(folder, *words):
    """Watches until the file that comes last is converted, and gives the names of what was written."""
    (folder / "zz.bin").write_bytes(method_log((1, 1, 0, f"Z{time.time_ns()}"), (1, 1, 5)))
    written = []
    with subprocess.Popen([WEFT, "watch", folder, *words], stdout=subprocess.PIPE, text=True) as watch:
        try:
            while not (name := os.path.basename(watch.stdout.readline().split()[1])).startswith("zz"):
                written.append(name)
        finally:
            watch.terminate()
    for path in folder.glob("zz*"):
        path.unlink()
    return written


@pytest.mark.parametrize("to, extension", [("speedscope", ".speedscope.json"), ("folded", ".folded"),
                                           ("perfetto", ".pftrace")])
def test_watch_converts_inputs_that_share_a_stem_across_restarts(save, tmp_path, to, extension):
    def arrive(name, method):
        os.utime(save(method_log((1, 1, 0, method), (1, 1, 5)), name), (1, 1))

    arrive("a.log", "Second"), arrive("a.trace", "Third"), save(b"build 1234\n", "build.txt")
    assert watch_once(tmp_path, "--to", to) == [f"a{extension}", f"a.trace{extension}"]
    arrive("a.bin", "First")
    assert watch_once(tmp_path, "--to", to) == [f"a.bin{extension}"]
    for name in "a.bin", "a.log", "a.trace":
        (tmp_path / name).unlink()
    arrive("a.new", "Fourth"), arrive("a.trace", "Replaced")
    assert watch_once(tmp_path, "--to", to) == [f"a.new{extension}", f"a.trace{extension}"]
    for name, method in ("a.bin", b"First"), ("a", b"Second"), ("a.new", b"Fourth"), ("a.trace", b"Replaced"):
        assert method in (tmp_path / f"{name}{extension}").read_bytes()


def test_folded_names_are_not_blank_and_start_no_comment(save):
    log = method_log((1, 1, 0, "#1"), (1, 1, 5), (1, 2, 10, "//2"), (1, 2, 15), (1, 3, 20, " "), (1, 3, 25))
    assert run("export", save(log), "--to", "folded").stdout.splitlines() == ["\\#1 5", "\\//2 5", "[no name] 5"]
