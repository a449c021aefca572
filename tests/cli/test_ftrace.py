"""ftrace text, as the kernel, trace-cmd and atrace print it."""
import pytest

from harness import health, query, refusal

SWITCH = "sched_switch: prev_comm={} prev_pid={} prev_prio=120 prev_state={} ==> next_comm={} next_pid={} next_prio=1"
KERNEL = f"""# tracer: nop
#
  <idle>-0     (-----) [001] d..2  1.000010: {SWITCH.format("swapper/1", 0, "R", "my app-1", 8)}
my app-1-8     (    7) [001] ...1  1.000020: tracing_mark_write: B|7|draw|it
my app-1-8     (    7) [001] ...1  1.000025: tracing_mark_write: C|7|depth|3
my app-1-8     (    7) [001] ...1  1.000030: tracing_mark_write: E|7
my app-1-8     (    7) [001] d..2  1.000040: {SWITCH.format("my app-1", 8, "D", "swapper/1", 0)}
  <idle>-0     (-----) [001] d..2  1.000041: cpu_idle: state=1 cpu_id=1
   waker-9     (    7) [000] d..2  1.000050: sched_waking: comm=my app-1 pid=8 prio=120 target_cpu=001
  <idle>-0     (-----) [001] d..2  1.000055: cpu_frequency: state=800000 cpu_id=1
  <idle>-0     (-----) [001] d..2  1.000060: {SWITCH.format("swapper/1", 0, "R", "my app-1", 8)}
"""
TRACE_CMD = """cpus=2
  <idle>-0 [001] 1.000010: sched_switch: swapper/1:0 [120] R ==> my app-1:8 [120]
my app-1-8 [001] 1.000020: print: tracing_mark_write: B|7|draw|it
my app-1-8 [001] 1.000025: print: tracing_mark_write: C|7|depth|3
my app-1-8 [001] 1.000030: print: tracing_mark_write: E|7
my app-1-8 [001] 1.000040: sched_switch: my app-1:8 [120] D ==> swapper/1:0 [120]
  <idle>-0 [001] 1.000041: cpu_idle: state=1 cpu_id=1
   waker-9 [000] 1.000050: sched_waking: my app-1:8 [120] CPU:001
  <idle>-0 [001] 1.000055: cpu_frequency: state=800000 cpu_id=1
  <idle>-0 [001] 1.000060: sched_switch: swapper/1:0 [120] R ==> my app-1:8 [120]
"""
PAGE = f'<!DOCTYPE html>\n<script>var a = 1;</script>\n<script class="trace-data">\n{KERNEL}</script></html>'


@pytest.mark.parametrize("content", [
    KERNEL.encode(), TRACE_CMD.encode(), PAGE.encode(), ("capturing trace... done\nTRACE:\n" + KERNEL).encode(),
    KERNEL.replace("\n", "\r\r\n").encode(), KERNEL.encode("utf-16"), "\n".join(KERNEL.split("\n")[::-1]).encode()],
    ids=len)
def test_every_form_gives_the_same(save, content):
    path = save(content)
    assert query(path, "select t.name, state, dur, w.name from thread_state s join thread t using (utid) left join "
                       "thread w on w.utid = waker_utid where dur") == [
        ("my app-1", "Running", 30000, None), ("my app-1", "D", 10000, None), ("my app-1", "R", 10000, "waker")]
    assert query(path, "select s.name, dur, pid from slice s join thread using (utid) join process using (upid)") == [
        ("draw|it", 10000, 7)]
    assert query(path, "select name, value from counter join counter_track t on t.id = track_id") == [
        ("depth", 3), ("CPU 1 idle state", 1), ("CPU 1 frequency (kHz)", 800000)]
    assert query(path, "select field(id, 'state') from event where name = 'cpu_frequency'") == [(800000,)]
    assert health(path) == {}


def test_losses_and_stray_lines_are_told(save):
    assert health(save((KERNEL + "CPU:1 [LOST 20 EVENTS]\nwhat?\n  <idle>-0  [00").encode())) == {
        "events_lost": 20, "skipped_line": 1, "truncated": 1}
    assert "enable some events" in refusal("info", save(b"# tracer: nop\n#\n"), status=3)


def test_overwritten_events_are_counted(save):
    path = save(KERNEL.replace("#\n", "# entries-in-buffer/entries-written: 9/5000   #P:2\n").encode())
    assert health(path) == {"lost_before_start": 4991}


def test_an_instant_on_a_track_keeps_its_name(save):
    path = save(b"# tracer: nop\n a-7 (7) [000] .... 2.1: tracing_mark_write: N|7|track|name\n")
    assert query(path, "select name from slice") == [("name",)]


def test_a_last_line_that_stops_inside_an_id_makes_no_thread(save):
    whole = KERNEL + "  <idle>-0 [000] d..2  1.000070: " + SWITCH.format("swapper/0", 0, "R", "hog", 2345)
    assert health(save(whole.encode())) == {}
    path = save(whole[:whole.rindex("45 ")].encode())
    assert (query(path, "select tid from thread where name = 'hog'"), health(path)) == ([], {"truncated": 1})


@pytest.mark.parametrize("flags", ["d.h2.", "d..h2.."])
def test_an_interrupt_is_nobody_s_wake_up(save, flags):
    path = save(KERNEL.replace("[000] d..2", f"[000] {flags}").encode())
    assert query(path, "select waker_utid from thread_state where state = 'R'") == [(None,)]


def test_slices_on_a_named_track_keep_their_own_names(save):
    marks = ["G|7|Net|GET /a|1", "G|7|Net|GET /b|2", "H|7|Net|1", "H|7|Net|GET /b|2"]
    path = save("".join(f"a-7 [000] {i + 1}.0: tracing_mark_write: {mark}\n" for i, mark in enumerate(marks)).encode())
    assert query(path, "select name, dur / 1e9 from slice") == [("GET /a", 2), ("GET /b", 2)]


def test_a_page_s_list_of_processes(save):
    dump = ("PROCESS DUMP\nUSER PID PPID VSZ RSS WCHAN PC S NAME COMM\nu0 7 1 20 10 0 0 S com.my.app app\n"
            "USER PID TID CMD\nu0 7 9 waker\n</script>\n")
    path = save(PAGE.replace("(    7)", "").replace("# tracer", dump + "# tracer").encode())
    assert query(path, "select p.name from thread join process p using (upid) where tid = 9") == [("com.my.app",)]
