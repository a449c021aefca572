"""Which files of a folder or an archive are loaded: notes are not, and a trace that is there twice is loaded once."""
import gzip
import json
import lzma
import os
import shutil
import subprocess

import pytest

from archives import tarred, zipped
from harness import EXAMPLE, ROOT, WEFT, health, needs_linux, query, refusal, run, tables, value
from test_ctf import JOBS, jobs, metadata

EXTENSIONS = [".json", ".json.gz", ".speedscope.json", ".pftrace", ".pprof", ".folded", ".capture", ".weft"]


def trace(dur=5, name="draw"):
    """Two slices, of `dur` and of 2 microseconds. Any one digit gives a file of the same size."""
    return json.dumps([{"ph": "X", "name": name, "pid": 1, "tid": 1, "ts": 10, "dur": dur},
                       {"ph": "X", "name": "wait", "pid": 1, "tid": 1, "ts": 30, "dur": 2}]).encode()


def loaded(path):
    return sorted(name.removeprefix(str(path))[1:] for (name,) in query(path, "select path from source"))


@pytest.mark.parametrize("text", [b"build 1234\n", b"build 1234\nexit 0\n", b"Ran on Monday; build 1234\n",
                                  b"jobs (parallel) 8", b"# settings\nthreads 8\n", b"see a;b 3\nand more\n",
                                  b"ran with threads=4;iterations 100\n"])
def test_a_note_is_no_profile(save, tmp_path, text):
    save(text, "build.txt")
    assert "no trace" in refusal("top", tmp_path, status=3)
    save(trace(), "t.json")
    for path in tmp_path, save(zipped(**{"build.txt": text, "t.json": trace()}), ".zip"):
        assert loaded(path) == ["t.json"] and health(path) == {"skipped_file": 1}


@pytest.mark.parametrize("name, text", [("stacks.txt", b"main;draw 3\nmain 4\n"), ("flat.folded", b"draw 3\nmain 4\n"),
                                        ("flat.collapsed.gz", gzip.compress(b"main 7\n", mtime=0))])
def test_a_profile_in_a_folder_is_one(save, tmp_path, name, text):
    save(text, name), save(trace(), "t.json")
    assert value(tmp_path, "select sum(weight) from sample") == 7


def test_a_note_is_a_profile_if_the_user_says_so(save, tmp_path):
    assert value(save(b"main 7\n"), "select sum(weight) from sample") == 7
    assert value(tmp_path, "select sum(weight) from sample", "--input-format", "folded") == 7


COPIERS = {
    "symbolic link": lambda original, copy: copy.symlink_to(original.name),
    "copy": shutil.copyfile,
    "gzip": lambda original, copy: copy.write_bytes(gzip.compress(original.read_bytes())),
    "tar.xz": lambda original, copy: copy.write_bytes(lzma.compress(tarred(t=original.read_bytes()))),
}


@pytest.mark.parametrize("copier", [pytest.param("symbolic link", marks=needs_linux), *list(COPIERS)[1:]])
def test_a_copy_is_loaded_once_and_the_original_is_kept(save, tmp_path, copier):
    os.utime(original := save(trace(), "t.json"), (1, 1))
    COPIERS[copier](original, tmp_path / "a")
    assert loaded(tmp_path) == ["t.json"] and health(tmp_path) == {"duplicate_file": 1}
    assert f"repeats {original}" in run("slices", tmp_path, "--strict").stderr
    assert "the same trace again" in " ".join(run("report", tmp_path).stdout.split())


@needs_linux
def test_links_are_loaded_once_from_a_folder_and_from_its_archive(save, tmp_path):
    (folder := tmp_path / "run").mkdir()
    os.link(save(trace(), "run/t.json"), folder / "u.json")
    (folder / "latest").symlink_to("t.json")
    subprocess.run(["tar", "-C", folder, "-cf", tmp_path / "run.tar", "latest", "t.json", "u.json"], check=True)
    for path in folder, tmp_path / "run.tar":
        assert loaded(path) == ["t.json"] and health(path) == {"duplicate_file": 2}


@needs_linux
def test_a_link_to_a_folder_is_told_of(save, tmp_path):
    save(trace())
    (tmp_path / "again").symlink_to(".")
    assert health(tmp_path) == {"skipped_file": 1}


def test_a_ctf_folder_beside_its_archive(save, tmp_path):
    (tmp_path / "ctf").mkdir()
    files = {"stream": jobs()[0], "metadata": metadata(JOBS)}
    save(gzip.compress(tarred(**{name: save(content, f"ctf/{name}").read_bytes() for name, content in files.items()})))
    assert loaded(tmp_path) == ["ctf"]


def recording(pid, part):
    manifest = json.dumps({"weft_recording": 1, "pid": pid, "parts": ["a.json", "b.json"]}).encode()
    return zipped(**{"recording.json": manifest, "a.json": trace(), "b.json": part})


def test_a_recording_is_a_duplicate_only_as_a_whole(save, tmp_path):
    save(recording(1, trace(6)), "one.zip"), save(recording(1, trace(7)), "two.zip")
    save(recording(1, trace(7)), "two2.zip"), save(trace(6), "b.json")
    assert loaded(tmp_path) == ["one.zip!a.json", "one.zip!b.json", "two.zip!a.json", "two.zip!b.json"]


def test_traces_of_one_size_and_name_are_both_loaded(save, tmp_path):
    save(trace(5), "t.json"), save(gzip.compress(trace(6)), "t.json.gz")
    assert value(tmp_path, "select sum(dur) from slice") == 15_000 and health(tmp_path) == {}


def test_files_that_are_named_are_all_loaded(save):
    assert value(save(trace(), "a"), "select count(*) from slice", save(trace(), "b")) == 4


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_conversion_is_loaded_only_without_its_original(save, tmp_path, extension):
    original, converted = save(trace(), "t.trace"), tmp_path / f"a{extension}"
    run("export", original, "-o", converted)
    assert loaded(tmp_path) == ["t.trace"] and health(tmp_path) == {"duplicate_file": 1}
    packed = save(zipped(a=gzip.compress(trace()), folded=converted.read_bytes()), ".zip")
    assert loaded(packed) == ["a"]
    save(trace(6), "t.trace")  # recorded anew
    assert len(loaded(tmp_path)) == 2 and health(tmp_path) == {}
    original.unlink()
    assert len(loaded(tmp_path)) == 1


def test_all_conversions_of_a_real_trace_and_theirs(save, tmp_path):
    original = save(EXAMPLE.read_bytes(), "z.nettrace.gz")
    for extension in EXTENSIONS:
        run("export", original, "-o", tmp_path / f"a{extension}")
    run("export", original, "--weight", "bytes", "-o", tmp_path / "bytes.folded")
    run("export", tmp_path / "a.weft", "-o", tmp_path / "b.pftrace")
    run("export", tmp_path / "a.json", "--time", "1s..", "-o", tmp_path / "late.pftrace")
    assert loaded(tmp_path) == ["z.nettrace.gz"] and health(tmp_path)["duplicate_file"] == len(EXTENSIONS) + 3
    original.unlink()
    assert value(tmp_path, "select count(*) from source") == 1 and value(tmp_path, "select count(*) from gc") == 39


def test_two_cuts_of_an_absent_trace_are_both_loaded(save, tmp_path):
    original = save(trace())
    run("export", original, "--time", "..10us", "-o", tmp_path / "early.json")
    run("export", original, "--time", "10us..", "-o", tmp_path / "late.json")
    assert loaded(tmp_path) == ["input"]
    original.unlink()
    assert loaded(tmp_path) == ["early.json", "late.json"]


@pytest.mark.parametrize("extension", [".pftrace", ".folded"])
def test_a_merge_beside_its_inputs(save, tmp_path, extension):
    run("merge", save(trace(5), "a"), save(trace(6), "b"), "-o", tmp_path / f"both{extension}")
    assert loaded(tmp_path) == ["a", "b"]


def test_a_merge_stands_for_all_its_inputs_if_one_is_absent(save, tmp_path):
    run("merge", save(trace(5), "a"), save(trace(6), "b"), "-o", tmp_path / "both.pftrace")
    (tmp_path / "b").unlink()
    assert loaded(tmp_path) == ["both.pftrace"] and value(tmp_path, "select sum(dur) from slice") == 15_000


def test_conversions_that_were_joined_are_no_duplicate_of_one_original(save, tmp_path):
    other = save(trace(6, "load"), ".other")
    parts = [subprocess.check_output([WEFT, "export", path, "--to", "perfetto"])
             for path in (other, save(trace()))]
    save(b"".join(parts), "joined.pftrace")
    assert loaded(tmp_path) == ["input", "joined.pftrace"]


def test_commands_that_take_each_folder_by_itself(save, tmp_path):
    for name in "plain", "twice":
        (tmp_path / name).mkdir()
        save(trace(), f"{name}/t.json")
    plain, twice, baseline = tmp_path / "plain", tmp_path / "twice", tmp_path / "baseline.json"
    save(gzip.compress(trace()), "twice/t.json.gz"), save(b"build 1234\n", "twice/build.txt")
    run("export", twice / "t.json", "--each")
    sql = "select sum(dur) as total from slice"
    assert [row["total"] for row in tables("query", "--each", plain, twice, "--sql", sql)["rows"]] == [7000, 7000]
    assert tables("diff", plain, twice)["changes"] == []
    run("baseline", plain, twice, "--name", "x", "--metric", f"work={sql}", "-o", baseline)
    assert json.loads(baseline.read_text())["metrics"]["work"]["values"] == [7000, 7000]
    run("check", twice, "--baseline", baseline, "--strict")


@pytest.mark.parametrize("words", [["export", "--kind", "managed"], ["export", "--time", "1s..2s"], ["diff", EXAMPLE]],
                         ids=lambda words: str(words[1])[-8:])
def test_a_narrowed_or_compared_folded_export_is_a_conversion(save, tmp_path, words):
    original = save(EXAMPLE.read_bytes(), "z.nettrace.gz")
    run(words[0], original, *words[1:], "-o", tmp_path / "a.folded")
    save(b"main;other 3\n", "b.folded")
    assert loaded(tmp_path) == ["b.folded", "z.nettrace.gz"]


@needs_linux
def test_a_folder_is_made_through_a_dangling_link(save, tmp_path):
    (tmp_path / "link").symlink_to("target")
    run("export", save(trace()), "--to", "parquet", "-o", tmp_path / "link")
    assert (tmp_path / "target/slice").is_dir()


def test_a_copy_that_was_cut_short_loads_once(save, tmp_path):
    save(trace()[:-20], "a.json"), save(gzip.compress(trace()), "b.json.gz"), save(trace(6), "c.json")
    assert loaded(tmp_path) == ["b.json.gz", "c.json"] and health(tmp_path) == {"duplicate_file": 1}


def test_a_small_profile_of_another_run_is_loaded(save, tmp_path):
    save(b"a 7 1.000001: 9 cpu-clock:\n\t10 f (a)\n\t20 main (a)\n", "monday.txt")
    save(b"main;f 4\n", "tuesday.folded")
    assert loaded(tmp_path) == ["monday.txt", "tuesday.folded"]


def test_a_speedscope_conversion_with_no_stamp_is_known_by_its_name(save, tmp_path):
    os.utime(original := save(trace(), "t.json"), (1, 1))
    run("export", original, "-o", conversion := tmp_path / "t.speedscope.json")
    content = json.loads(conversion.read_text())
    del content["origin"]
    conversion.write_text(json.dumps(content, separators=(",", ":")))
    assert loaded(tmp_path) == ["t.json"] and health(tmp_path) == {"duplicate_file": 1}
    os.utime(conversion, (0, 0))  # the original was recorded anew
    assert loaded(tmp_path) == ["t.json", "t.speedscope.json"]
    os.utime(conversion, (2, 2))
    original.rename(tmp_path / "t.2.json")
    assert loaded(tmp_path) == ["t.2.json", "t.speedscope.json"]


@pytest.mark.parametrize("growth, duplicates", [(0, 1), (1, None)])
def test_a_saved_trace_with_no_stamp_is_known_by_its_sources(save, tmp_path, growth, duplicates):
    """The stored sample has no stamp. Its sources are stood in for by traces of their names and sizes."""
    saved = shutil.copy(ROOT / "tests/stored/model-1.weft.zst", tmp_path)
    for i, (name, size) in enumerate(query(saved, "select path, size from source")):
        os.utime(save(trace(name=f"s{i}").ljust(size + growth * (i == 3)), name), (1, 1))
    assert health(tmp_path).get("duplicate_file") == duplicates


@pytest.mark.parametrize("end, told", [
    ({"exit_status": 134, "signal": "SIGABRT"}, "The recorded command failed (it was ended by SIGABRT)"),
    ({"exit_status": 3}, "The recorded command failed (it exited with status 3)"),
    ({"exit_status": 0}, "Unless the program crashed, stop the recording")])
def test_a_trace_that_a_crash_cut_is_not_blamed_on_the_user(save, end, told):
    manifest = json.dumps({"weft_recording": 1, "pid": 1, "parts": ["a.json", "b.json"], **end}).encode()
    path = save(zipped(**{"recording.json": manifest, "a.json": trace(), "b.json": trace(6)[:-1] + b',{"ph":'}))
    message = value(path, "select message from health where name = 'truncated'")
    assert told in message and ("stop the recording" in message.lower()) == (end["exit_status"] == 0)
