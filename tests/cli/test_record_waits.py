"""What `weft record` takes for a diagnosis: waits, and the names of Node, Java and Python."""
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from harness import WEFT, health, query, run, tables, value
from programs import compiled, from_conda
from test_record import started

MS = 10**6
LONG_WAITS = """select kind, call, object, b.name, stack_text(stack_id) from wait w join thread t using (utid)
                left join thread b on b.utid = blocker_utid where t.name = 'waits' and dur > 100000000 order by ts"""


def waits(*flags):
    return compiled("tests/programs/waits.c", "-D_GNU_SOURCE", *flags)


@pytest.mark.parametrize("flags", [("-O2",), ("-O0",), ("-O2", "-fno-omit-frame-pointer")])
def test_each_wait_has_its_stack_its_object_and_who_ended_it(perf, flags):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        user = {"user": 65534, "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}
        trace = Path(folder, "out")
        done = subprocess.run([shutil.copy(WEFT, folder), "record", "-o", trace, "--", waits(*flags)], cwd=folder,
                              capture_output=True, text=True, **user)
        if "no CPU samples" in done.stderr:
            pytest.skip("this user may take no samples")
        assert done.returncode == 0, done.stderr
        found = [row for row in query(trace, LONG_WAITS) if row[0] not in ("io", "faults")]
        assert value(trace, "select cmdline from process where name = 'sleep'") == "sleep 0.15"
    expected = [("sleep", "nanosleep", "", None, "nap"), ("lock", "futex", "lock 0x", "holder", "take_lock"),
                ("wait", "read", "pipe:", "sleep", "read_pipe"), ("sleep", "poll", "127.0.0.1:", None, "time_out"),
                ("sleep", "epoll", "", None, "time_out")]
    for (kind, call, on, blocker, stack), (due_kind, due_call, due_on, due_blocker, caller) in zip(
            found, expected, strict=True):
        assert (kind, blocker) == (due_kind, due_blocker) and due_call in call and (on or "").startswith(due_on)
        assert f"< {caller} < main <" in stack


def test_to_open_a_named_pipe_is_no_wait_for_the_disk(perf, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    run("record", "--duration", "1s", "-o", tmp_path / "out", "--", waits(), "open", tmp_path / "pipe")
    assert query(tmp_path / "out", "select kind from wait where object like '%/pipe'") == [("wait",)]


def test_switches_are_bounded_by_the_rate(perf, tmp_path):
    """One sample a second allows 25 switches a second, and 2,500 saved up."""
    run("record", "--rate", "1", "-o", tmp_path / "out", "--", waits(), "switch")
    if value(tmp_path / "out", "select count(*) from sched") > 1000:
        assert "switches_left_out" in health(tmp_path / "out")
    assert value(tmp_path / "out", "select count(*) from sched") < 4000


def test_a_process_that_hangs_is_diagnosed_by_attaching(perf, tmp_path):
    with started(waits(), "deadlock") as process:
        process.stdout.readline()
        said = run("record", "--pid", process.pid, "--duration", "500ms", "-o", tmp_path / "out").stderr
    if "no stacks of waits" in said:
        pytest.skip("a process that weft did not start may not be read here")
    message = value(tmp_path / "out", "select message from finding where rank = 1")
    assert all(word in message for word in ("lock_forwards", "in a deadlock with", "lock_backwards"))


def test_many_short_processes_are_blamed_on_who_starts_them(perf, tmp_path):
    run("record", "-o", tmp_path / "out", "--", waits(), "spawn")
    assert "it starts uname 300 times" in value(tmp_path / "out", "select message from finding "
                                                                  "where culprit = 'spawn_many' and cause = 'wait'")


def test_pythons_global_lock_is_no_sleep(perf, tmp_path):
    source = ("import threading\ndef spin():\n    for i in range(10**7): pass\n"
              "for i in range(3): threading.Thread(target=spin).start()")
    run("record", "-o", tmp_path / "out", "--", from_conda("python3.13") / "python3.13", "-c", source)
    assert value(tmp_path / "out", "select kind from wait where stack_text(stack_id) like '%spin%' "
                                   "group by 1 order by sum(dur) desc limit 1") == "lock"


def test_a_diff_names_a_wait_that_grew(perf, tmp_path):
    for name, seconds in ("a", "0.05"), ("b", "1.5"):
        run("record", "-o", tmp_path / name, "--", "sleep", seconds)
    assert run("diff", tmp_path / "a", tmp_path / "b").stdout.startswith("The waits of sleep rose by 1.")


SCRIPTS = {
    "node": ("busy.js", "function spin() { let n = 0; for (let i = 0; i < 3e8; i++) n ^= i; return n; }\n"
                        "function outer() { return spin() + 1; }\nouter(); console.log(process.pid, process.title);",
             {"NODE_OPTIONS": "--title=kept"}),
    "java": ("Busy.java", "class Busy { static long spin() { long n = 1; for (long i = 0; i < 1e9; i++) n += n * i;"
                          "return n; } static long outer() { return spin() + 1; } public static void main(String[] a) {"
                          'outer(); System.out.println(ProcessHandle.current().pid() + " "'
                          ' + System.getProperty("own"));'
                          "} }", {"JAVA_TOOL_OPTIONS": "-Down=kept"}),
    "python3.13": ("busy.py", "import os\ndef spin():\n    for i in range(10**7): pass\ndef outer(): spin()\n"
                              "outer()\nprint(os.getpid(), os.environ['PYTHONPERFSUPPORT'] and 'kept')", {})}


@pytest.mark.parametrize("runtime", SCRIPTS)
def test_a_runtime_names_its_functions_keeps_the_users_settings_and_leaves_no_files(perf, tmp_path, runtime):
    name, source, settings = SCRIPTS[runtime]
    program = from_conda(runtime) / runtime if runtime.startswith("python") else shutil.which(runtime)
    if not program:
        pytest.skip(f"no {runtime}")
    (tmp_path / name).write_text(source)
    pid, kept = run("record", "-o", "out", "--", program, name, cwd=tmp_path,
                    env={**os.environ, **settings}).stdout.split()[:2]
    assert kept == "kept" and not Path(f"/tmp/perf-{pid}.map").exists()
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted([name, "out"])
    stack = value(tmp_path / "out", "select stack_text(stack_id) from sample where stack_text(stack_id) like '%spin%' "
                                    "group by 1 order by count(*) desc limit 1")
    between = stack[stack.index("outer"):stack.index("spin")]
    assert not any(word in between for word in ("_PyEval", "Builtins_", "Interpreter"))


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="this Python names its functions")
def test_an_older_python_is_told_what_would_help(perf, tmp_path):
    said = run("record", "-o", tmp_path / "out", "--", sys.executable, "-c", "sum(range(10**7))").stderr
    assert "run the program with 3.12 or later" in said


@pytest.mark.skipif(not shutil.which("javac"), reason="there is no javac")
@pytest.mark.parametrize("options, has_address", [([], True), (["--no-jfr"], False)])
def test_threads_that_wait_for_one_java_monitor_show_one_lock(perf, tmp_path, options, has_address):
    (tmp_path / "Till.java").write_text(
        "class Till { static void pay() { for (int i = 0; i < 5; i++) synchronized (Till.class) {"
        "try { Thread.sleep(30); } catch (InterruptedException e) { } } }"
        "public static void main(String[] a) { for (int i = 0; i < 4; i++) new Thread(Till::pay).start(); } }")
    subprocess.run(["javac", "Till.java"], cwd=tmp_path, check=True)
    run("record", "-o", tmp_path / "till.weft.zip", *options, "--", "java", "-cp", tmp_path, "Till")
    locks = tables("locks", tmp_path / "till.weft.zip")["locks"]
    addressed = [lock["lock"] is not None for lock in locks if "Till.pay" in (lock["own_code"] or "")]
    # On a busy machine the kernel also sees waits that are too short for Java to record. Their lock is not known.
    assert addressed in ([[True], [True, False]] if has_address else [[False]])
