"""Lines and inlined frames: from other profilers' files, in each command, and through exports and recordings."""
import json
import os
import shutil

import pytest

from harness import ROOT, needs_elf, needs_linux, pick, prose, query, run, tables
from programs import from_conda
from symbol_files import SOURCE, address_on, code_range, cpp_program, line_of, llvm_frames, output, perf_trace
from test_record import members, record

FRAMES = "select function, file, line, inlined from stack order by id"
HOT, CALL = line_of("the hot line"), line_of("the call of mix")


@pytest.fixture
def trace(save):
    """Three samples on the hot line, and one on the line of the loop around it."""
    program = cpp_program()
    loop = next(address for address, frames in llvm_frames(program, list(code_range(program))).items()
                if frames[0][2] == CALL - 1 and "scale" in frames[-1][0])
    return save(perf_trace(program, [[address_on(program, "the hot line", "scale")]] * 3 + [[loop]], str(program)))


@needs_elf
def test_a_tree_has_one_row_for_all_lines_of_a_function_and_marks_inlined_ones(trace):
    assert pick(tables("tree", trace)["top_down"], "function total_share inlined") == [
        ("geo::scale", 1, False), ("geo::sum", 1, True), ("geo::mix", 0.75, True)]
    assert "geo::sum (inlined) " in prose("tree", trace) and "geo::scale (inlined)" not in prose("tree", trace)
    assert run("export", trace, "--to", "folded").stdout == "geo::scale;geo::sum_[i] 1000\n" \
                                                            "geo::scale;geo::sum_[i];geo::mix_[i] 3000\n"


@needs_elf
def test_top_ranks_lines(trace):
    assert pick(tables("top", trace, "--lines")["lines"], "function line self_share total_share") == [
        ("geo::mix", HOT, 0.75, 0.75), ("geo::sum", CALL - 1, 0.25, 0.25),
        ("geo::scale", line_of("the call of sum"), 0, 1), ("geo::sum", CALL, 0, 0.75)]
    assert prose("top", trace, "--lines").startswith(f"The hottest line is inlined.cpp:{HOT} in geo::mix, with 75.0%.")


@needs_elf
def test_source_has_costs_in_the_margin(trace):
    rows = tables("source", trace, "--function", "sum")["lines"]
    assert [row["text"] for row in rows] == SOURCE.read_text().splitlines()[rows[0]["line"] - 1:rows[-1]["line"]]
    assert [row for row in pick(rows, "line self_share total_share") if row[2]] == [
        (CALL - 1, 0.25, 0.25), (CALL, None, 0.75)]


@pytest.mark.parametrize("format, keeps_lines", [("pprof", True), ("speedscope", True), ("weft", True),
                                                 ("folded", False), ("chrome", False), ("perfetto", False)])
@needs_elf
def test_exports_carry_them(trace, tmp_path, format, keeps_lines):
    run("export", trace, "--to", format, "-o", tmp_path / "out")
    if format == "speedscope":
        frames = json.loads((tmp_path / "out").read_text())["shared"]["frames"]
        assert sorted((frame["name"], frame["file"], frame["line"], frame.get("inlined", 0)) for frame in frames) == \
            sorted(query(trace, FRAMES))
        return
    columns = "function total_share inlined" + " module" * (format != "folded")
    before, after = (pick(tables("tree", path)["top_down"], columns) for path in (trace, tmp_path / "out"))
    assert before == after
    assert not keeps_lines or sorted(query(tmp_path / "out", FRAMES)) == sorted(query(trace, FRAMES))


@needs_elf
def test_go_s_pprof_reads_the_lines(trace, tmp_path):
    run("export", trace, "--to", "pprof", "-o", tmp_path / "out")
    listing = output(str(from_conda("go") / "go"), "tool", "pprof", "-top", "-lines", tmp_path / "out")
    assert f"75.00% geo::mix {SOURCE}:{HOT} (inline)" in " ".join(listing.split())


def speedscope(file, line=2):
    return json.dumps({"$schema": "https://www.speedscope.app/file-format-schema.json",
                       "shared": {"frames": [{"name": "f", "file": str(file), "line": line}]},
                       "profiles": [{"type": "sampled", "unit": "none", "startValue": 0, "samples": [[0]],
                                     "weights": [1]}]}).encode()


def test_lines_of_speedscope_and_v8(save):
    assert query(save(speedscope("/app/a.py")), FRAMES) == [("f", "/app/a.py", 2, 0)]
    nodes = [{"id": 1, "callFrame": {"functionName": "(root)"}, "children": [2]},
             {"id": 2, "callFrame": {"functionName": "f", "url": "file:///app/a.js", "lineNumber": 9},
              "positionTicks": [{"line": 12, "ticks": 3}, {"line": 14, "ticks": 1}]}]
    profile = save(json.dumps({"nodes": nodes, "startTime": 0, "endTime": 4, "samples": [2] * 4,
                               "timeDeltas": [1] * 4}).encode())
    assert pick(tables("top", profile, "--lines")["lines"], "file line self_share") == [
        ("/app/a.js", 12, 0.75), ("/app/a.js", 14, 0.25)]


def test_lines_and_inlined_frames_of_perf_script(save):
    text = ("app  7  1.000000:       1000 cpu-clock:\n"
            "\t            1250 mix+0x10 (inlined)\n  a.cpp:9\n"
            "\t            1250 main+0x10 (/bin/app)\n  a.cpp:25\n"
            "\t            1100 _start+0x20 (/bin/app)\n  app[1100]\n\n"
            "app  7  1.001000:       1000 cpu-clock:\n"
            "\t            1260 mix+0x20\n  a.cpp:10 (inlined)\n"
            "\t            1260 main+0x20 (/bin/app)\n  a.cpp:25\n"
            "\t            1100 _start+0x20 (/bin/app)\n  ??:0\n\n")
    assert query(save(text.encode()), "select function, module, file, line, inlined from stack order by id") == [
        ("_start", "app", None, None, 0), ("main", "app", "a.cpp", 25, 0), ("mix", "app", "a.cpp", 9, 1),
        ("mix", "app", "a.cpp", 10, 1)]


def test_source_is_sought_under_a_folder_by_the_end_of_its_path(save, tmp_path):
    (tmp_path / "checkout/src").mkdir(parents=True)
    (tmp_path / "checkout/src/a.py").write_bytes(b"\xef\xbb\xbfdef f():\r\n\treturn 1\r\n")
    trace = save(speedscope(r"D:\build\src\a.py"))
    assert "That file is not on this machine; --source DIR" in prose("source", trace)
    assert pick(tables("source", trace, "--source", tmp_path / "checkout")["lines"], "line self text") == [
        (1, None, "def f():"), (2, 1, "    return 1")]


@pytest.mark.parametrize("name, make, reason", [
    ("id_rsa", lambda path: path.write_text("secret\nsecret"), "is not named as a source file is"),
    pytest.param("link.c", lambda path: (path.with_name("key").write_text("secret\nsecret"), path.symlink_to("key")),
                 "is a link", marks=needs_linux),
    ("pipe.c", os.mkfifo, "is not a regular file"), ("folder.c", os.mkdir, "is not a regular file"),
    ("binary.c", lambda path: path.write_bytes(b"secret\0\nsecret"), "cannot be read as text")])
def test_a_trace_cannot_have_any_file_shown(save, tmp_path, name, make, reason):
    make(tmp_path / name)
    text = prose("source", save(speedscope(tmp_path / name)))
    assert reason in text and "secret" not in text


@pytest.mark.parametrize("compiler, unchanged, changed, caution", [
    ("clang", "same", "differs", "is not the file that was compiled"),
    ("gcc", "unchecked", "newer", "may have changed since the program was built")])
@needs_elf
def test_source_tells_of_a_file_that_is_not_the_one_that_was_compiled(save, tmp_path, compiler, unchanged, changed,
                                                                      caution):
    source, program = tmp_path / "a.c", tmp_path / "a.so"
    source.write_text("int f(int n) {\n    return n + 1;\n}\n")
    output(compiler, "-g", "-gdwarf-5", "-shared", "-nostdlib", "-Wl,--build-id", source, "-o", program)
    trace = save(perf_trace(program, [[code_range(program)[0]]], str(program)))
    assert tables("source", trace)["summary"][0]["match"] == unchanged
    source.write_bytes(source.read_bytes().replace(b"\n", b"\r\n"))
    assert compiler == "gcc" or tables("source", trace)["summary"][0]["match"] == "same"
    source.write_text("// one more line\n" + source.read_text())
    os.utime(source, (0, program.stat().st_mtime + 5))
    assert tables("source", trace)["summary"][0]["match"] == changed and caution in prose("source", trace)


@needs_elf
def test_a_recording_reads_the_same_after_its_program_is_gone(perf, tmp_path):
    program = shutil.copy(cpp_program(), tmp_path / "geo")
    record(tmp_path / "out", "--", program, 100)
    (tmp_path / "perf.data").write_bytes(next(data for name, data in members(tmp_path / "out").items()
                                              if name.endswith("perf.data")))
    own = "select function, file, line, inlined, count(*) from stack where module = 'geo' group by 1, 2, 3, 4"
    while_there = query(tmp_path / "perf.data", own)
    os.remove(program)
    assert query(tmp_path / "out", own) == while_there
    assert ("geo::mix", str(SOURCE), HOT, 1) in [row[:4] for row in while_there]


def test_the_stored_recording_of_version_2_has_its_lines():
    rows = tables("top", ROOT / "tests/stored/recording-2.tar.zst", "--lines")["lines"]
    assert pick(rows, "function file line")[0] == ("geo::mix", "/src/tests/programs/inlined.cpp", 17)
