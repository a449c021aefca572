"""weft record, on programs that these tests start."""
import errno
import json
import os
import pty
import re
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen

import pytest

from archives import tarred
from harness import HAS_VIEWER, ROOT, WEFT, health, prose, query, refusal, run, tables, value
from programs import compiled, game, workers
from test_zones import check_game, everything

ROUNDS = 300
SPIN = "import os, time\nprint(os.getpid(), flush=True)\nwhile True: time.sleep(0.001)"


def record(out, *words, **options):
    return run("record", "-o", out, *words, **options)


def members(trace):
    return {name: zipfile.ZipFile(trace).read(name) for name in zipfile.ZipFile(trace).namelist()}


def on_other_kernel(kind):
    library = compiled("tests/programs/other_kernel.c", "-D_GNU_SOURCE", "-shared", "-fPIC")
    return {**os.environ, "LD_PRELOAD": str(library), "OTHER_KERNEL": str(kind)}


@contextmanager
def started(*words, **options):
    """Whatever happens, nothing of its process group lives on."""
    process = subprocess.Popen(list(map(str, words)), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                               start_new_session=True, **options)
    try:
        yield process
    finally:
        try:
            os.killpg(process.pid, signal.SIGKILL)
        except ProcessLookupError:
            pass
        process.communicate()


def until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("waited a minute")


# Native programs

@pytest.fixture(scope="module")
def worked(perf, tmp_path_factory):
    """The program is gone before anything is read, as it would be on another machine."""
    folder = tmp_path_factory.mktemp("workers")
    shutil.copy(workers(), folder)
    done = run("record", "--buffer", "16M", "--", "./workers", ROUNDS, cwd=folder)
    assert "wrote workers.weft.zip" in done.stderr and "mix" in done.stdout
    (folder / "workers").unlink()
    return folder / "workers.weft.zip"


def test_hot_functions_and_their_callers(worked):
    assert tables("top", worked)["functions"][0]["function"] == "mix"
    stacks = run("export", worked, "--to", "folded", "--thread", "compute").stdout
    depths = {line.count("descend") for line in stacks.splitlines() if "compute;descend" in line and ";mix " in line}
    assert depths <= set(range(1, 13)) and len(depths) > 6
    assert "sort_numbers" in run("export", worked, "--to", "folded", "--thread", "sorter").stdout


def test_a_process_whose_main_thread_has_ended_can_be_attached_to(perf, tmp_path):
    script = ("import ctypes, threading\ndef spin():\n    while True: pass\n"
              "threading.Thread(target=spin).start()\nctypes.CDLL(None).pthread_exit(None)")
    with started(sys.executable, "-c", script) as process:
        until(lambda: ") Z " in Path(f"/proc/{process.pid}/stat").read_text())
        record(tmp_path / "out", "--pid", process.pid, "--duration", "300ms")
    assert value(tmp_path / "out", "select count(*) from stack where module like '%python%'") > 0


@pytest.mark.parametrize("attaches", [False, True])
def test_samples_are_taken_out_as_they_come_after_the_main_thread_has_ended(perf, tmp_path, attaches):
    """The buffer holds 31 samples, and 100 come between two ticks of the recorder. A busy machine may lose some."""
    program, words = compiled("tests/programs/main_ends.c"), ["--buffer", "512K", "--rate", 1000]
    if attaches:
        with started(program, "wait") as process:
            until(lambda: len(os.listdir(f"/proc/{process.pid}/task")) == 2)
            with started(WEFT, "record", "-o", tmp_path / "out", *words, "--pid", process.pid) as weft:
                next(line for line in weft.stderr if "recording process" in line)
                process.send_signal(signal.SIGUSR1)
                assert weft.wait() == 0
    else:
        record(tmp_path / "out", *words, "--", program)
    assert value(tmp_path / "out", "select count(*) from sample where kind like 'cpu-clock%'") > 600  # of 1,000


@pytest.mark.parametrize("rate_hz, from_s, to_s", [(997, 0, 2), (401, 2.2, 5)])
def test_samples_do_not_keep_step_with_a_loop(perf, tmp_path, rate_hz, from_s, to_s):
    """The loop is as long as the sampling period, so an even clock would see only one of its halves."""
    record(tmp_path / "out", "--", compiled("tests/programs/even_loop.c"), 10**9 // rate_hz, to_s * 1000)
    share = value(tmp_path / "out", f"""
        select avg(stack_text(stack_id) like '%first_half%') from sample
        where kind like 'cpu-clock%' and ts > (select min(ts) from sample) + {from_s * 1e9}""")
    assert 0.25 < share < 0.75


def deep(*flags):
    return compiled("tests/programs/deep.c", *flags)


def roots_of_work(trace):
    """For the samples under work(): how many have each root and each number of descend() frames."""
    found = Counter()
    for stack, in query(trace, "select stack_text(stack_id) from sample where kind like 'cpu-clock%'"):
        frames = stack.split(" < ")
        if frames[0] == "work":
            found[frames[-1] if "main" not in frames else "main", frames.count("descend")] += 1
    return found


NO_POINTERS, POINTERS = ["-fomit-frame-pointer"], ["-fno-omit-frame-pointer"]


@pytest.mark.parametrize("flags, frames, words, root, depths", [
    (NO_POINTERS, 10, [], "main", [10]),
    (NO_POINTERS, 40, [], "[truncated]", [16, 17]),  # as many as 16 KB holds
    (NO_POINTERS, 40, ["--stack-size", "56K"], "main", [40]),
    (POINTERS, 40, [], "main", [40]),
    (NO_POINTERS + ["-DROOM=(1000+(frames<0))"], 40, [], "[truncated]", [40]),  # only descend() has a frame pointer
    (POINTERS, 2000, [], "[truncated]", range(100, 2000)),
    (["-fomit-frame-pointer", "-DROOM=1"], 2000, ["--stack-size", "56K"], "[truncated]", range(1000, 1024))])
def test_a_stack_is_whole_or_marked_and_counted(perf, tmp_path, flags, frames, words, root, depths):
    record(tmp_path / "out", *words, "--", deep(*flags), frames)
    found = roots_of_work(tmp_path / "out")
    assert found and all(key[0] == root and key[1] in depths for key in found)
    marked = value(tmp_path / "out", "select count(*) from sample where stack_text(stack_id) like '%[truncated]'")
    assert health(tmp_path / "out").get("truncated_stacks", 0) == marked
    assert root == "main" or marked >= found.total()


def test_perf_reads_the_samples_and_its_own_cut_stacks_are_marked_too(perf, tmp_path):
    if not shutil.which("perf"):
        pytest.skip("no perf")
    record(tmp_path / "out", "--", deep(*NO_POINTERS), 40)
    (tmp_path / "ours").write_bytes(members(tmp_path / "out")["perf.data"])
    script = subprocess.check_output(["perf", "script", "-i", tmp_path / "ours"], text=True)
    in_work = len(re.findall(r"cpu-clock\S*: *\n\t *\w+ work\+", script))
    assert 0 < in_work == roots_of_work(tmp_path / "out").total() <= script.count("7fffffffffffffff")
    (tmp_path / "text").write_text(script)
    assert health(tmp_path / "text")["truncated_stacks"] == script.count("7fffffffffffffff")
    for graph, flags, frames, root in [("dwarf", NO_POINTERS, 40, "[truncated]"), ("dwarf", NO_POINTERS, 3, "main"),
                                       ("fp", POINTERS, 2000, "[truncated]"), ("fp", POINTERS, 40, "main")]:
        subprocess.run(["perf", "record", "-N", "-e", "cpu-clock", "-F", "200", "--call-graph", graph, "-o",
                        tmp_path / "theirs", deep(*flags), str(frames)], check=True, capture_output=True)
        (tmp_path / "text").write_bytes(subprocess.check_output(["perf", "script", "-i", tmp_path / "theirs"]))
        for name in "theirs", "text":
            assert {key[0] for key in roots_of_work(tmp_path / name)} == {root}


def test_threads_and_the_child_are_followed(worked):
    assert query(worked, "select t.name, p.name process from thread t join process p using (upid) where tid > 0 "
                         "order by 1") == [(name, "workers") for name in
                                           "compute faulter ping pong sorter workers workers".split()]
    assert value(worked, "select cmdline from process where pid > 0 order by pid limit 1") == f"./workers {ROUNDS}"
    assert not {"events_lost", "truncated", "damaged"} & set(health(worked))


def test_switches_say_whether_a_thread_blocked_or_was_preempted(worked):
    ends = {(name, state): count for name, state, count in query(
        worked, "select name, end_state, count(*) from sched join thread using (utid) group by 1, 2")}
    assert ROUNDS - 50 < ends["sorter", "S"] < ROUNDS + 50  # one sleep a round, unless it is over before it starts
    assert ends.get(("compute", "S"), 0) < 10


def test_faults(worked):
    """Each core counts to 251 by itself, and what is left over at the end belongs to no one thread."""
    faults, rows = query(worked, "select sum(count), count(*) from page_fault join thread using (utid) "
                                 "where name = 'faulter'")[0]
    assert abs(faults - 32 * ROUNDS) < 251 * (os.cpu_count() + 8) and rows < faults / 100


def test_cores_balance(worked):
    rows = query(worked, "select max(dur), sum(running_dur) from core_interval(10000000) group by ts, cpu")
    assert len(rows) > 10 and all(dur == running for dur, running in rows)
    assert tables("cores", worked)


def test_the_archive_holds_native_files(worked):
    parts = members(worked)
    manifest = json.loads(parts.pop("recording.json"))
    assert (manifest["weft_recording"], manifest["command"], manifest["exit_status"]) == (2, ["./workers", "300"], 0)
    assert sorted(manifest["parts"] + manifest["symbols"]) == sorted(parts) and parts["perf.data"][:8] == b"PERFILE2"


@pytest.mark.parametrize("name", ["out.tar", "out.tar.gz", "out.tar.zst", "out.tar.xz", "out.7z"])
def test_the_extension_chooses_the_archive(tmp_path, name):
    record(tmp_path / name, "--", compiled("tests/programs/zones.c"), "fork", "unused")
    lister = ["7zz", "l"] if name.endswith(".7z") else ["tar", "-tf"]
    assert b"recording.json\n" in subprocess.check_output([*lister, tmp_path / name])
    assert value(tmp_path / name, "select count(distinct upid) from slice s join thread using (utid) "
                                  "where s.name = 'inner'") == 2


def test_the_hitch_is_found_and_explained(perf, tmp_path):
    trace = tmp_path / "out"
    assert re.search(r"1\. stream_assets \(game.c:\d+\) sleeps", record(trace, "--", game()).stdout)
    check_game(trace)
    hitch = value(trace, "select id from slice where name = 'load_texture'")
    assert value(trace, f"select sum(dur) from why({hitch}) where cause = 'blocked'") >= 119e6
    answer = prose("why", trace, "--frame", "70")
    assert "blocked in frame_play, woken by worker" in answer and "blocked in stream_assets" in answer
    # One clock: the worker's samples in simulate() lie inside its zones.
    inside, total = query(trace, "select sum(exists (select 1 from slice z where z.name = 'physics' and "
                                 "z.utid = s.utid and s.ts between z.ts and z.ts + z.dur)), count(*) from sample s "
                                 "where stack_id in (select a.id from stack a join stack b on b.id = a.parent_id "
                                 "where a.function = 'compute_for' and b.function = 'simulate')")[0]
    assert inside == total > 20


def test_wake_ups_where_tracepoints_are_open(perf, tmp_path):
    mount = "[ -d /sys/kernel/tracing/events ] || mount -t tracefs nodev /sys/kernel/tracing"
    if subprocess.run(["unshare", "-m", "sh", "-c", mount], capture_output=True).returncode or os.geteuid():
        pytest.skip("tracepoints need root and a mount namespace")
    subprocess.run(["unshare", "-m", "sh", "-c", mount + '; exec "$@"', "-", WEFT, "record", "-o", tmp_path / "out",
                    "--", workers(), "50"], check=True, capture_output=True)
    wakers = dict(query(tmp_path / "out", "select w.name, count(*) from thread_state s join thread t using (utid) "
                                          "join thread w on w.utid = waker_utid where t.name = 'pong' group by 1"))
    assert 20 < wakers["ping"] <= 200


def test_overflow_is_counted(perf, tmp_path):
    stop_recorder = 'kill -STOP $PPID; "$0" 100; kill -CONT $PPID'
    done = record(tmp_path / "out", "--buffer", "32K", "--", "sh", "-c", stop_recorder, workers())
    assert health(tmp_path / "out")["events_lost"] > 500 and "lost" in done.stdout  # of 100 rounds with six switches


def test_attaching(perf, tmp_path):
    with started(workers(), 100000) as program:
        until(lambda: len(os.listdir(f"/proc/{program.pid}/task")) == 6)
        assert "for 500 ms" in run("record", "--pid", program.pid, "--duration", "0.5s", cwd=tmp_path).stderr
        assert program.poll() is None
    trace = tmp_path / "workers.weft.zip"
    assert tables("top", trace, "--thread", "compute")["functions"][0]["function"] == "mix"
    assert query(trace, "select pid, cmdline like '%workers 100000' from process where pid > 0") == [(program.pid, 1)]


def test_a_process_that_never_runs_still_has_a_length(perf, tmp_path):
    with started("sleep", 100) as program:
        record(tmp_path / "out", "--pid", program.pid, "--duration", "200ms")
    assert value(tmp_path / "out", "select end_ts - start_ts from trace_bounds") >= 200e6


def test_it_needs_no_root(perf):
    if os.geteuid() or int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
        pytest.skip("not root, or the kernel allows no user to record")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        weft = shutil.copy(WEFT, folder)
        options = {"user": 65534, "group": 65534, "cwd": folder, "capture_output": True, "text": True}
        done = subprocess.run([weft, "record", "--", workers(), "100"], **options)
        assert done.returncode == 0 and "record as root to see who woke" in done.stderr
        assert tables("top", Path(folder, "workers.weft.zip"))["functions"][0]["function"] == "mix"
        done = subprocess.run([weft, "record", "--pid", str(os.getpid())], **options)
        assert done.returncode == 3 and "belongs to another user" in done.stderr


# Recorders that are not there

def test_hardware_counters(perf, tmp_path):
    done = record(tmp_path / "out", "--", workers(), 200, env=on_other_kernel("counters"))
    assert "no hardware counters for cache-misses, dTLB-load-misses, iTLB-load-misses" in done.stderr
    counts = dict(query(tmp_path / "out", "select name, sum(value) from hw_counter group by 1"))
    running = value(tmp_path / "out", "select sum(dur) from thread_state where state = 'Running'")
    assert counts == pytest.approx({"cycles": running, "instructions": running}, rel=0.2)  # both count ns here


def test_hardware_counters_cover_both_kinds_of_core(perf, tmp_path):
    if subprocess.run(["unshare", "-m", "taskset", "-c", "1", "true"], capture_output=True).returncode:
        pytest.skip("it needs a mount namespace and a second core")
    for core, name in enumerate(["cpu_atom", "cpu_core"]):
        (pmu := tmp_path / "devices" / name).mkdir(parents=True)
        (pmu / "type").write_text(f"{8 + core}\n")
        (pmu / "cpus").write_text(f"{core}\n")
    subprocess.run(["unshare", "-m", "sh", "-c", 'mount --bind devices /sys/bus/event_source/devices && exec "$@"', "-",
                    "taskset", "-c", "1", WEFT, "record", "-o", "out", "--", deep(), "1"], check=True,
                   capture_output=True, cwd=tmp_path, env=on_other_kernel("hybrid"))
    cycles = value(tmp_path / "out", "select sum(value) from hw_counter where name = 'cycles'")
    assert cycles == pytest.approx(200e6, rel=0.2)  # ns here, of which the program uses that many


@pytest.mark.parametrize("kind, words", [(errno.EPERM, "no CPU samples"), (errno.ENOSYS, "record outside the sandbox"),
                                         ("bare", "turn on its virtual PMU")])
def test_a_missing_recorder_is_one_line_and_the_others_go_on(request, tmp_path, kind, words):
    if kind == "bare":
        request.getfixturevalue("perf")
    done = record(tmp_path / "out", "--", compiled("tests/programs/zones.c"), "threads", "unused",
                  env=on_other_kernel(kind))
    assert len([line for line in done.stderr.splitlines() if words in line and ";" in line]) == 1
    assert value(tmp_path / "out", "select count from slice_summary where name = 'outer'") == 80001
    assert "not_recorded" in health(tmp_path / "out")


def test_with_no_recorder_the_command_still_runs(tmp_path):
    done = record(tmp_path / "out", "--", "sh", "-c", "echo ran; exit 4", env=on_other_kernel(errno.EPERM), status=4)
    assert done.stdout == "ran\n" and "nothing was recorded" in done.stderr and not list(tmp_path.iterdir())


# The command

def test_arguments_and_streams_reach_the_command_untouched(tmp_path):
    words = ["a b", "", "$HOME", "*", "--help", "-o"]
    echo = "import sys; print(sys.argv[1:], sys.stdin.read()); sys.exit(7)"
    done = record(tmp_path / "out", "--", sys.executable, "-c", echo, *words, stdin=b"typed", status=7)
    assert done.stdout.startswith(f"{words} typed\n")


def test_the_command_has_the_signal_state_and_descriptors_that_it_would_have_had(tmp_path):
    command = ["sh", "-c", "ls /proc/self/fd; grep -E 'Sig(Blk|Ign)' /proc/self/status; ulimit -n"]
    alone = subprocess.run(command, input=b"", capture_output=True).stdout.decode()
    assert record(tmp_path / "out", "--", *command).stdout.startswith(alone)


def test_a_command_that_cannot_start(tmp_path, save):
    assert "no such program in PATH" in refusal("record", "--", "no-such-program", status=127, cwd=tmp_path)
    assert "Permission denied" in refusal("record", "--", save(b"text"), status=127, cwd=tmp_path)
    assert os.listdir(tmp_path) == ["input"]


@pytest.mark.parametrize("words, status, message", [
    ([], 2, "needs a command or --pid"), (["--pid", "5", "--", "true"], 2, "not both"),
    (["--pid", str(2**31 - 1)], 3, "no running process"), (["--profile", "fast", "--", "true"], 2, "cpu"),
    (["--providers", "A:zz", "--", "true"], 2, "hexadecimal"), (["--buffer", "7", "--", "true"], 2, "512K"),
    (["--stack-size", "1M", "--", "true"], 2, "8K to 56K"),
    (["-o", "no/such/folder", "--", "touch", "ran"], 3, "No such file")])
def test_wrong_requests_run_nothing(tmp_path, words, status, message):
    assert message in refusal("record", *words, status=status, cwd=tmp_path) and not os.listdir(tmp_path)


def test_a_crash_leaves_a_trace(tmp_path):
    done = record(tmp_path / "out", "--", compiled("tests/programs/zones.c"), "kill", "unused", status=128 + 9)
    assert "ended by SIGKILL" in done.stderr and "ended by SIGKILL" in done.stdout and "healthy" not in done.stdout
    assert value(tmp_path / "out", "select count from slice_summary where name = 'outer'") == 20001


COUNT_SIGNALS = """import signal, sys, time
seen = []
signal.signal(int(sys.argv[1]), lambda *_: seen.append(1))
print(sys.stdin.isatty(), flush=True)
while not seen: time.sleep(0.01)
time.sleep(0.3)
sys.exit(40 + len(seen))"""


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGRTMIN])
def test_a_signal_reaches_the_command_once(perf, tmp_path, send, number):
    command = sys.executable, "-c", COUNT_SIGNALS, int(number)
    with started(WEFT, "record", "-o", tmp_path / "out", "--", *command) as weft:
        weft.stdout.readline()
        send(weft.pid, number)
        assert weft.communicate()[0] and weft.returncode == 41
    assert value(tmp_path / "out", "select count(*) from sched") > 0


def press_ctrl_c(screen):
    screen.write(b"\3")
    with pytest.raises(OSError):  # the end of a terminal's output
        while screen.read(4096):
            continue


def test_ctrl_c_on_a_terminal(perf, tmp_path):
    pid, terminal = pty.fork()
    if pid == 0:
        os.execv(WEFT, ["weft", "record", "-o", tmp_path / "out", "--", sys.executable, "-c", COUNT_SIGNALS, "2"])
    with os.fdopen(terminal, "r+b", 0) as screen:
        while not (line := screen.readline()).startswith((b"True", b"False")):
            continue
        press_ctrl_c(screen)
    assert line.startswith(b"True") and os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 41
    assert value(tmp_path / "out", "select count(*) from sched") > 0


def test_ctrl_c_stops_a_loop_around_it(perf, tmp_path):
    pid, terminal = pty.fork()
    if pid == 0:
        loop = 'for i in 1 2; do "$0" record -o "$1" -- sh -c "echo ready; exec sleep 3"; done; exit 9'
        os.execvp("bash", ["bash", "-c", loop, WEFT, tmp_path / "out"])
    with os.fdopen(terminal, "r+b", 0) as screen:
        while not screen.readline().startswith(b"ready"):
            continue
        press_ctrl_c(screen)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGINT and (tmp_path / "out").exists()


def test_killing_the_recorder_leaves_a_trace_and_nothing_else(perf, tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    with started(WEFT, "record", "-o", tmp_path / "out", "--", workers(), 100000,
                 env={**os.environ, "TMPDIR": str(temporary)}):
        until(lambda: any(path.stat().st_size > 100000 for path in temporary.glob("*/perf.data")))
        [folder] = temporary.iterdir()
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    until(lambda: not os.listdir(temporary))
    assert value(tmp_path / "out", "select count(*) from sample") > 10


def test_a_duration_stops_the_command(perf, tmp_path):
    pid = int(record(tmp_path / "out", "--duration", "1s", "--", sys.executable, "-c", SPIN).stdout.split()[0])
    assert not Path(f"/proc/{pid}").exists()
    assert query(tmp_path / "out", "select pid from process where pid > 0") == [(pid,)]


def test_an_earlier_recording_is_kept_and_temporary_files_are_not(perf, tmp_path):
    for _ in range(2):
        run("record", "--", "true", cwd=tmp_path, env={**os.environ, "TMPDIR": str(tmp_path)})
    assert sorted(os.listdir(tmp_path)) == ["true.weft.zip", "true.weft.zip.old"]


def test_runs_are_ready_for_a_baseline(perf, tmp_path):
    advice = run("record", "--runs", 3, "--", workers(), 20, cwd=tmp_path).stderr.split("to gate on them: weft ")[1]
    run(*advice.splitlines()[0].split(), cwd=tmp_path)
    faults = json.loads((tmp_path / "baseline.json").read_text())["metrics"]["page_faults"]["values"]
    assert len(faults) == 3 and min(faults) > 20 * 32
    run("record", "--runs", 3, "--", "false", cwd=tmp_path, status=1)
    assert [path.name for path in tmp_path.glob("false*")] == ["false-1.weft.zip"]


@pytest.mark.skipif(not HAS_VIEWER, reason="built without the viewer")
def test_view(tmp_path):
    with started(WEFT, "record", "-o", tmp_path / "out", "--view", "--no-open", "--", game()) as weft:
        url = next(line for line in weft.stdout if line.startswith("http://127.0.0.1"))
        assert urlopen(url).status == 200
        weft.terminate()
        assert weft.wait() == 0


# Reading a recording

def recording(parts=("a.zones",), version=1):
    return tarred(**{"recording.json": json.dumps({"weft_recording": version, "command": ["./app", "a b"], "pid": 7,
                                                   "parts": parts, "not_recorded": ["no wake-ups"]}).encode(),
                     "a.zones": everything()})


def test_a_manifest_names_the_command_and_what_is_missing(save):
    trace = save(recording(["a.zones", "perf.data"]))
    assert value(trace, "select cmdline from process") == "./app 'a b'"
    assert health(trace) == {"unreadable_file": 1, "not_recorded": 1}


def test_parts_under_a_later_manifest_are_still_read(save):
    trace = save(recording(version=3))
    assert value(trace, "select count(*) from slice") == 4 and "version 3" in value(trace, "select message from health")


def test_the_stored_sample_opens_whole():
    trace = ROOT / "tests/stored/recording-1.tar.zst"
    check_game(trace)
    assert tables("top", trace)["functions"][0]["function"] == "compute_for"
    assert set(health(trace)) <= {"not_recorded"} and value(trace, "select count(*) from sched") > 600


def test_the_recording_does_not_replace_the_program(save, tmp_path):
    program = save(b"#!/bin/sh\n", "app")
    program.chmod(0o755)
    assert "would be overwritten" in run("record", "-o", program, "--", program, status=2).stderr
    assert "NAME.weft.zip" in run("record", "-o", tmp_path / "a.weft", "--", program, status=2).stderr


def test_the_html_report_tells_of_a_failed_command(perf, tmp_path):
    run("record", "-o", tmp_path / "a.zip", "--", "sh", "-c", "exit 7", status=7)
    assert "did not finish well" in run("report", tmp_path / "a.zip", "--format", "html").stdout
