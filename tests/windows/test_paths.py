"""Paths as Windows has them."""
import os
import shutil
import signal
import subprocess

import pytest

from archives import tarred, zipped
from harness import WEFT, corpus, prose, query, refusal, run, value
from test_convert import LOG
from test_lines import speedscope
from wine import WINE, other_process, until, windows_path

STACKS = b"main;work 7\n"
WEIGHT = "select sum(weight) from sample"
SOURCES = "select path from source order by 1"


@pytest.mark.parametrize("spell", [windows_path, lambda path: f"z:{path}", lambda path: "\\\\?\\" + windows_path(path),
                                   lambda path: "Z:" + path.name, lambda path: f".\\a/..\\{path.name}"],
                         ids=["drive", "slashes", "literal", "on the drive", "mixed"])
def test_each_spelling_of_a_path(save, tmp_path, spell):
    trace, out = save(STACKS, "трасса 跟踪 🧵"), tmp_path / "вывод.folded"
    run("export", spell(trace), "-o", spell(out), cwd=tmp_path)
    assert out.read_bytes() == STACKS
    assert "would be overwritten" in refusal("export", trace, "--to", "folded", "-o", spell(trace), cwd=tmp_path,
                                             status=2)


def test_a_path_of_a_thousand_characters(tmp_path):
    folder = tmp_path.joinpath(*["f" * 100] * 10)
    folder.mkdir(parents=True)
    (folder / "trace").write_bytes(STACKS)
    run("export", windows_path(folder), "-o", windows_path(folder / "out.weft"))
    assert value(windows_path(folder / "out.weft"), WEIGHT) == 7


def test_wildcards(save, tmp_path):
    (tmp_path / "runs").mkdir()
    for number, name in enumerate(["runs/a1.txt", "runs/A2.TXT", "runs/a10.txt", "runs/b1.log"]):
        save(b"main;work %d\n" % 10**number, name)

    for word, weight in ("runs\\*.txt", 111), ("runs/a?.txt", 11), ("r*\\?1.*", 1001):
        assert run("query", word, "--sql", WEIGHT, "--format", "csv", cwd=tmp_path).stdout.split()[-1] == str(weight)
    assert "*.etl: cannot be read" in refusal("info", "*.etl", cwd=tmp_path, status=3)
    assert "matches '*'" in refusal("top", "runs/a1.txt", "--thread", "*", cwd=tmp_path, status=3)


def test_an_output_can_be_dropped_and_is_no_stream_of_a_file(save, tmp_path):
    trace = save(STACKS)
    run("export", trace, "--to", "folded", "-o", "NUL", cwd=tmp_path)
    refusal("export", trace, "--to", "folded", "-o", "input:hidden", cwd=tmp_path, status=3)
    assert os.listdir(tmp_path) == ["input"] and trace.read_bytes() == STACKS


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_a_member_s_name_is_only_a_name(save, tmp_path, pack):
    names = ["CON", "NUL.txt", "a:b", "//host/share/c", "é 跟踪"]
    archive = save(pack(**{name: b"main;work %d\n" % 10**number for number, name in enumerate(names)}))
    assert value(archive, WEIGHT) == 11111
    assert query(archive, SOURCES) == [(f"{archive}!{name}",) for name in sorted(names)]
    assert os.listdir(tmp_path) == ["input"]


@pytest.mark.parametrize("name", ["CON", "con.c", "C:\\code\\AUX.c", "main.c:hidden.c", "\\\\.\\pipe\\a.c"])
def test_a_source_file_s_name_reaches_no_device_or_stream(save, tmp_path, name):
    save(b"secret\nsecret", "main.c:hidden.c")
    assert "secret" not in run("source", save(speedscope(name)), cwd=tmp_path, stdin=b"secret\nsecret").stdout


def test_a_source_file_s_name_reaches_no_share(save, tmp_path):
    """Wine takes shares from a folder of its prefix."""
    host = f"weft-test-{os.getpid()}"
    shares = subprocess.check_output([WINE, "winepath", "-u", "C:\\"], text=True).strip().rpartition("/c:")[0] + "/unc"
    os.makedirs(f"{shares}/{host}")
    os.symlink(tmp_path, f"{shares}/{host}/share")
    try:
        source = save(b"secret\nsecret", "main.c")
        assert "secret" in prose("source", save(speedscope(windows_path(source))))
        for name in f"\\\\{host}\\share\\main.c", f"//{host}/share/main.c", f"\\\\?\\UNC\\{host}\\share\\main.c":
            assert "secret" not in prose("source", save(speedscope(name)))
        assert value(f"\\\\{host}\\share\\{save(STACKS).name}", WEIGHT) == 7  # the user may name one
    finally:
        shutil.rmtree(f"{shares}/{host}")


def writer_start(path, content):
    writer = subprocess.Popen([WINE, other_process(), "write", path], stdin=subprocess.PIPE)
    writer.stdin.write(content), writer.stdin.flush()
    until(lambda: path.exists() and path.stat().st_size == len(content))
    return writer


@pytest.mark.parametrize("trace", corpus("etl/*.etl")[:1])
def test_an_etl_that_its_logger_still_has_open(tmp_path, trace):
    count = "select count(*) from event"
    with writer_start(tmp_path / "open.etl", trace.read_bytes()):
        assert value(tmp_path / "open.etl", count) == value(trace, count) > 0


def test_an_output_that_another_program_has_open_is_left_whole(save, tmp_path):
    with writer_start(tmp_path / "out.folded", b"theirs"):
        assert "another program has it open" in refusal("export", save(STACKS), "-o", tmp_path / "out.folded", status=3)
    assert sorted(os.listdir(tmp_path)) == ["input", "out.folded"]
    assert (tmp_path / "out.folded").read_bytes() == b"theirs"


def test_watch_waits_for_the_writer_and_stops_at_ctrl_c(save, tmp_path):
    with writer_start(tmp_path / "a.bin", LOG[:-33]) as writer, \
            subprocess.Popen([WEFT, "watch", tmp_path, "--to", "folded"], stdout=subprocess.DEVNULL) as watch:
        try:
            save(LOG, "z.bin")
            until((tmp_path / "z.folded").exists)
            assert not (tmp_path / "a.folded").exists()
            writer.communicate(LOG[-33:])
            until((tmp_path / "a.folded").exists)
        finally:
            watch.send_signal(signal.SIGINT)  # which Wine turns into Ctrl-C
    assert (watch.returncode, (tmp_path / "a.folded").read_bytes()) == (0, b"A 5\n")
