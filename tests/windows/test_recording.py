"""weft/record.h and weft record on Windows. The build for Linux reads what they write."""
import json
import os
import shutil
import signal
import subprocess

import pytest

from harness import WEFT, refusal, run
from programs import dotnet_program, dotnet_workload, from_conda
from wine import LINUX_WEFT, WINE, for_windows, other_process, output, windows_path

ZONES = "tests/programs/windows/zones.c"
CLANG = "clang", "--target=x86_64-w64-windows-gnu"
COMPILERS = {"gcc": ("-std=c11",), "gcc, header first": ("-DHEADER_FIRST",),
             "g++": ("x86_64-w64-mingw32-g++-win32", "-xc++", "-std=c++11", "-static"),
             "clang": (*CLANG, "-std=c11"), "clang++": (*CLANG, "-xc++", "-fno-exceptions"),
             "as MSVC": (*CLANG, "-fms-extensions", "-DAS_MSVC"),
             "as MSVC, C++": (*CLANG, "-xc++", "-fno-exceptions", "-fms-extensions", "-DAS_MSVC")}
ALL_ZONES = {"outer": 80000, "inner": 80000, "in the library": 1, "job": 1, "café": 1}  # 4 threads, 20,000 rounds


def rows(trace, sql):
    said = output(LINUX_WEFT, "query", trace, "--sql", sql, "--format=json")
    return [tuple(row.values()) for row in json.loads(said)["rows"]]


def zones_program(compiler="gcc"):
    words = COMPILERS[compiler]
    if words[0] == "clang":  # which does not find Debian's folder for gcc's own library
        words += ("-L" + os.path.dirname(output("x86_64-w64-mingw32-gcc-win32", "-print-libgcc-file-name")),)
    program = for_windows(ZONES, "zones.exe", *words)
    shutil.copy(for_windows(ZONES, "library.dll", *words, "-shared", "-DLIBRARY"), program.parent)
    return program


def assert_has_all_zones(trace):
    assert ALL_ZONES.items() <= dict(rows(trace, "select name, count(*) from slice group by 1")).items()
    assert rows(trace, "select distinct t.name from slice s join thread t using (utid) where s.name = 'inner' "
                       "and depth = 1 order by 1") == [("four",), ("one",), ("three",), ("two",)]
    [(slept,)] = rows(trace, "select dur from slice where name = 'job'")
    assert 40e6 < slept < 30e9 and rows(trace, "select value from counter") == [(7,)]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_zones_with_each_compiler(tmp_path, compiler):
    output(WINE, zones_program(compiler), "stream", "out", cwd=tmp_path)
    assert_has_all_zones(tmp_path / "out€")


def test_a_ring_is_dumped(tmp_path):
    output(WINE, zones_program(), "ring", "out", cwd=tmp_path)
    assert rows(tmp_path / "out€", "select count(*) from slice where name in ('job', 'in the library')") == [(2,)]


def test_a_killed_program_leaves_its_zones(tmp_path):
    assert subprocess.run([WINE, zones_program(), "kill", "out"], cwd=tmp_path).returncode != 0
    assert_has_all_zones(tmp_path / "out€")


def test_record_takes_a_program_s_zones_and_leaves_no_temporary_file(tmp_path):
    run("record", "-o", "out.weft.zip", "--", zones_program(), "stream", "own", cwd=tmp_path,
        env={**os.environ, "TMPDIR": str(tmp_path)})
    assert_has_all_zones(tmp_path / "out.weft.zip")
    assert not list(tmp_path.glob("weft*"))


def test_zones_name_their_system_and_a_negative_status_is_no_crash(tmp_path):
    (tmp_path / "run.cmd").write_text(f"@{windows_path(zones_program())} stream own\r\n@echo [%1]\r\n@exit -1\r\n")
    done = run("record", "-o", "out", "--", "run", "a&ver", cwd=tmp_path, status=255)
    assert '["a&ver"]' in done.stdout and "ended with status -1" in done.stderr
    assert rows(tmp_path / "out", "select os from source") == [("Windows",)]


def test_a_second_ctrl_c_ends_a_command_that_the_first_did_not_reach(tmp_path):
    script = f"{windows_path(zones_program())} stream own & echo ready& {windows_path(other_process())} write held"
    with subprocess.Popen([WEFT, "record", "-o", "out", "--", "cmd", "/c", script], cwd=tmp_path, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as recorder:
        recorder.stdout.readline()
        recorder.send_signal(signal.SIGINT)
        assert any("another Ctrl-C" in line for line in recorder.stderr)
        recorder.send_signal(signal.SIGINT)
        assert any("wrote out" in line for line in recorder.stderr)
    assert_has_all_zones(tmp_path / "out")


def test_a_command_that_is_not_there(tmp_path):
    assert "no such program" in refusal("record", "-o", tmp_path / "out", "--", "absent", status=127)


def on_windows(program):
    """Under Wine, .NET fails where it keeps code from being both writable and executable."""
    (_, assembly), environment = program
    return [from_conda("dotnet.exe") / "dotnet.exe", assembly], {**environment, "DOTNET_EnableWriteXorExecute": "0"}


def test_a_dotnet_program_agrees_with_its_own_counts(tmp_path):
    command, environment = on_windows(dotnet_workload())
    said = run("record", "-o", tmp_path / "out", "--", *command, 5, env=environment).stdout
    own = {line.split("\t")[0]: int(line.split("\t")[1]) for line in said.splitlines() if "\t" in line}
    assert [rows(tmp_path / "out", f"select count(*) from gc where generation = {n}") for n in range(3)] == [
        [(own[f"gc.gen{n}"],)] for n in range(3)]
    assert rows(tmp_path / "out", "select count(*) from exception where type like '%PearException'") == [
        (own["exception.Workload.PearException"],)]
    assert rows(tmp_path / "out", "select count(*) > 0 from stack where function like '%HotLoop%'") == [(1,)]
    assert rows(tmp_path / "out", "select name from health where severity != 'info'") == []


def assert_is_named_and_whole(trace):
    assert rows(trace, "select count(*) > 0 from exception join stack on stack.id = stack_id "
                       "where function not like '0x%'") == [(1,)]
    assert rows(trace, "select name from health where name = 'truncated'") == []


def test_a_duration_ends_the_command_and_keeps_its_names(tmp_path):
    command, environment = on_windows(dotnet_program("tests/programs/Endless.cs"))
    run("record", "-o", tmp_path / "out", "--duration", "2s", "--", *command, env=environment)
    assert_is_named_and_whole(tmp_path / "out")


def test_it_attaches_and_leaves_the_process_running(tmp_path):
    command, environment = on_windows(dotnet_program("tests/programs/Endless.cs"))
    with subprocess.Popen([WINE, *command, "1000000"], env=environment, stdout=subprocess.PIPE, text=True) as program:
        try:
            pid = program.stdout.readline().split()[-1]
            run("record", "-o", tmp_path / "timed", "--pid", pid, "--duration", "500ms")
            with subprocess.Popen([WEFT, "record", "-o", tmp_path / "stopped", "--pid", pid],
                                  stderr=subprocess.PIPE) as recorder:
                recorder.stderr.readline()
                run("record", "-o", tmp_path / "beside", "--pid", pid, "--duration", "200ms")
                recorder.send_signal(signal.SIGINT)
                recorder.stderr.read()
            assert recorder.returncode == 0 and program.poll() is None
        finally:
            program.kill()
    for name in "timed", "stopped", "beside":
        assert_is_named_and_whole(tmp_path / name)
