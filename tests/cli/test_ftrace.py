"""ftrace text, as the kernel, trace-cmd and atrace print it."""
import zlib

import pytest

from harness import health, pick, query, refusal, run, tables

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


@pytest.mark.parametrize("state, wake, blocker", [
    ("X", "", ("waker", 1)), ("S", "", (None, None)),
    ("X", "<idle>-0 [001] d.h2 1.000190: sched_waking: comm=app pid=8 prio=120 target_cpu=001\n", (None, None))])
def test_a_thread_that_exits_may_have_woken_one_unseen(save, state, wake, blocker):
    """A recording of one program has its wake-ups, but for those that come after a thread's events have ended."""
    path = save((KERNEL + f"""\
  <idle>-0     (-----) [000] d..2  1.000070: {SWITCH.format("swapper/0", 0, "R", "waker", 9)}
my app-1-8     (    7) [001] d..2  1.000080: {SWITCH.format("my app-1", 8, "S", "swapper/1", 0)}
   waker-9     (    7) [000] d..2  1.000180: {SWITCH.format("waker", 9, state, "swapper/0", 0)}
{wake}  <idle>-0     (-----) [001] d..2  1.000200: {SWITCH.format("swapper/1", 0, "R", "my app-1", 8)}
my app-1-8     (    7) [001] d..2  1.000300: {SWITCH.format("my app-1", 8, "S", "swapper/1", 0)}
""").encode())
    assert query(path, "select name, blocker_inferred from wait left join thread t on t.utid = blocker_utid "
                       "where ts in (1000040000, 1000080000) order by ts") == [("waker", 0), blocker]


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
    for end in "45 ", "itch:", " prev_comm", " prev_pid":
        path = save(whole[:whole.rindex(end)].encode())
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


def text(*lines):
    """Each line is microseconds, a task, an event, and perhaps a core."""
    return "".join(f"{task} [{cpu[0] if cpu else 0:03}] .... 0.{us:06}: {event}\n"
                   for us, task, event, *cpu in lines).encode()


def switch(from_tid, to_tid, state="S"):
    return SWITCH.format(f"t{from_tid}", from_tid, state, f"t{to_tid}", to_tid)


STAYS = "select ts / 1000, pid, utid = first_value(utid) over (order by ts) from sched join thread using (utid) " \
        "join process using (upid) where tid = 5 order by ts"
SLICES = "select name, ts, dur, depth from slice order by ts, depth"


@pytest.mark.parametrize("first, between, second, pids", [
    ("a-5 (4)", [], "b-5 (9)", (4, 9)),
    ("a-5", [(30, "p-9 (9)", "task_newtask: pid=5 comm=b clone_flags=3d0f00")], "b-5", (None, 9)),
    ("a-5 (5)", [(30, "p-9", "task_newtask: pid=5 comm=b clone_flags=1200000"),
                 (31, "p-9", "sched_process_fork: comm=p pid=9 child_comm=b child_pid=5")], "b-5 (5)", (5, 5)),
    ("a-5", [(30, "p-9", "sched_process_fork: comm=p pid=9 child_comm=b child_pid=5"),
             (45, "b-5", "sched_process_exec: filename=/bin/b pid=5 old_pid=5")], "b-5", (None, 5)),
    ("a-5", [(30, "p-9", "sched_process_free: comm=a pid=5 prio=120")], "b-5", (None, None))])
def test_each_sign_that_a_tid_is_reused(save, first, between, second, pids):
    path = save(text((10, "<idle>-0", switch(0, 5)), (20, first, switch(5, 0)), *between,
                     (39, second, "sched_stat_wait: delay=1"), (40, "<idle>-0", switch(0, 5)),
                     (50, second, switch(5, 0))))
    assert query(path, STAYS) == [(10, pids[0], 1), (40, pids[1], 0)]
    assert query(path, "select count(*), count(distinct upid) from thread where tid = 5") == [(2, 1 + any(pids))]


def test_a_thread_that_runs_after_its_death_is_another_and_its_last_events_are_its_own(save):
    path = save(text((10, "<idle>-0", switch(0, 5)), (20, "a-5", switch(5, 0, "X")), (21, "a-5", "tlb_flush: pages=1"),
                     (40, "<idle>-0", switch(0, 5))))
    assert query(path, "select first_ts, last_ts from thread where tid = 5") == [(10000, 21000), (40000, 40000)]


def test_a_thread_that_takes_its_leader_s_tid_stays_in_its_process(save):
    path = save(text((10, "a-5 (5)", switch(5, 6, "Z")), (20, "a-6 (5)", switch(6, 0)), (30, "<idle>-0", switch(0, 5)),
                     (40, "b-5", "sched_process_exec: filename=/bin/b pid=5 old_pid=6")))
    assert query(path, "select count(*), count(distinct upid) from thread where tid") == [(3, 1)]


@pytest.mark.parametrize("woken_us, later, states", [
    (1995, [], [("R", 500, 9)]), (900, [], [("S", 500, None)]),
    (1995, [(2400, "w-8", "sched_waking: comm=t5 pid=5 prio=1", 1)], [("S", 400, None), ("R", 100, 8)])])
def test_a_wake_up_just_before_the_switch_ends_a_wait_that_no_other_ends(save, woken_us, later, states):
    path = save(text((10, "<idle>-0", switch(0, 5)), (woken_us, "w-9", "sched_waking: comm=t5 pid=5 prio=1", 1),
                     (2000, "t-5", switch(5, 0)), *later, (2500, "<idle>-0", switch(0, 5))))
    assert query(path, "select state, dur / 1000, w.tid from thread_state left join thread w on w.utid = waker_utid "
                       "where state != 'Running'") == states


@pytest.mark.parametrize("successor, state", [(7, "R"), (0, "S")])
def test_such_a_wake_up_holds_to_the_end_unless_the_core_has_room(save, successor, state):
    path = save(text((10, "<idle>-0", switch(0, 5)), (1995, "w-9", "sched_waking: comm=t5 pid=5 prio=1", 1),
                     (2000, "t-5", switch(5, successor)), (9000, "w-9", "cpu_idle: state=1 cpu_id=1", 1)))
    assert query(path, "select state, dur from thread_state where state != 'Running'") == [(state, 7_000_000)]


def test_such_a_wake_up_is_in_a_perfetto_export(save, tmp_path):
    path = save(text((10, "<idle>-0", switch(0, 5)), (1995, "w-9", "sched_waking: comm=t5 pid=5 prio=1", 1),
                     (2000, "t-5", switch(5, 7)), (2500, "t-7", switch(7, 5)), (3000, "t-5", switch(5, 0))))
    run("export", path, "-o", tmp_path / "out.pftrace")
    assert query(tmp_path / "out.pftrace", "select state, dur from thread_state join thread using (utid) where tid = 5 "
                 "and dur > 0") == [("Running", 1_990_000), ("R", 500_000), ("Running", 500_000)]


@pytest.mark.parametrize("order", [1, -1])
def test_a_call_that_is_told_by_number_and_by_name_is_one_and_the_others_are_kept(save, order):
    enters = ["sys_enter: NR 0 (3)", "sys_read(fd: 3)"][::order]
    exits = ["sys_exit: NR 0 = 1", "sys_read -> 0x1"][::order]
    path = save(text(*[(10, "a-5", line) for line in enters], *[(20, "a-5", line) for line in exits],
                     (30, "a-5", "sys_enter: NR 7 (3)"), (45, "a-5", "sys_exit: NR 7 = 0")))
    assert query(path, SLICES) == [("sys_read", 10000, 10000, 0), ("sys_7", 30000, 15000, 0)]
    assert health(path) == {}


def test_the_function_that_blocked_a_thread(save):
    path = save(text((10, "t-5", switch(5, 0, "D")), (20, "w-9", "sched_waking: comm=t5 pid=5 prio=1"),
                     (21, "w-9", "sched_blocked_reason: pid=5 iowait=1 caller=read_page+0x1c/0x40")))
    assert query(path, "select dur, wait_reason from thread_state where state = 'D'") == [(10000, "read_page")]


@pytest.mark.parametrize("enter, leave, name", [
    ("sys_read(fd: 3, buf: 7ffd, count: 10)", "sys_read -> 0xa", "sys_read"),
    ("sys_getpid()", "sys_getpid -> 0x5", "sys_getpid"),
    ("sys_enter_read: fd: 0x00000003", "sys_exit_read: 0xa", "sys_read"),
    ("sys_enter: NR 63 (3, 7ffd, a, 0, 0, 0)", "sys_exit: NR 63 = 10", "sys_63")])
def test_system_calls(save, enter, leave, name):
    path = save(text((5, "a-5", leave), (10, "a-5", enter), (30, "a-5", leave), (40, "a-5", "sys_exit_group(code: 0)"),
                     (50, "a-5", "sched_process_exit: comm=a pid=5 prio=1")) if name != "sys_63" else
                text((5, "a-5", leave), (10, "a-5", enter), (30, "a-5", leave)))
    assert query(path, SLICES) == [(name, 10000, 20000, 0)] + [("sys_exit_group", 40000, 10000, 0)] * (name != "sys_63")
    assert health(path) == {}


@pytest.mark.parametrize("begin, end", [
    ("sde_tracing_mark_write: B|4|x|0", "sde_tracing_mark_write: E|4|x|0"), ("0: B|4|x", "0: E"),
    ("tracing_mark_write: pid=4 trace_name=x trace_begin=1", "tracing_mark_write: pid=4 trace_name=x trace_begin=0"),
    ("tracing_mark_write: type=66 pid=4 name=x value=0", "tracing_mark_write: type=69 pid=4 name= value=0"),
    ("bprint: tracing_mark_write: B|4|x", "print: ip=0xffc0 buf=E|4")])
def test_the_markers_of_drivers(save, begin, end):
    assert query(save(text((10, "a-5", begin), (30, "a-5", end))), SLICES) == [("x", 10000, 20000, 0)]


def test_of_repeated_asynchronous_begins_the_first_counts(save):
    marks = ["S|4|lock|1", "S|4|lock|1", "S|4|lock|2", "F|4|lock|1", "F|4|lock|2", "N|4|Radio|on"]
    path = save(text(*[(i + 1, "a-5", f"tracing_mark_write: {mark}") for i, mark in enumerate(marks)]))
    assert query(path, "select s.name, ts, dur, t.name, t.utid from slice s join track t on t.id = track_id") == [
        ("lock", 1000, 3000, "lock", None), ("lock", 3000, 2000, "lock", None), ("on", 6000, 0, "Radio", None)]
    assert health(path) == {}


@pytest.mark.parametrize("flags", ["d...", "....", "d..2", ".....", "dNh2."])
def test_flags_may_touch_the_time(save, flags):
    path = save(f"a-5 [000] {flags}12.5: cpu_frequency_limits: min_freq=300 max_freq=900 cpu_id=0\n".encode())
    assert query(path, "select ts, value from counter") == [(12_500_000_000, 300), (12_500_000_000, 900)]


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_what_atrace_compressed(save, ending):
    whole = (b"capturing trace... done\nTRACE:\n" + zlib.compress(KERNEL.encode(), 0)).replace(b"\n", ending)
    assert (query(save(whole), "select count(*) from event"), health(save(whole))) == ([(9,)], {})
    assert "truncated" in health(save(whole[:-30]))


GRAPH = [(0, "", "outer() {"), (1, "0.400 us", "  leaf();"), (1, "", "  middle [ext4]() {"),
         (2, "+ 11.250 us", "    slow(); /* = 0x0 */"), (13, "+ 12.000 us", "  }"),
         (14, "+ 14.100 us", "} /* outer */")]


@pytest.mark.parametrize("form", [
    " 1) {1:>13}   |  {2}", "   7.{0:06} |   1)    sh-42     | {1:>13}   |  {2}",
    " 1)  sh-42  |  d..1 | {1:>13} |  {2}",
    "   7.{0:06} |  {0:>6} us |   1) {1:>13}   |  {2}", "  sh-42 [001] 7.{0:06}: funcgraph_entry: {1:>13} |  {2}"])
def test_each_layout_of_a_function_graph_keeps_its_durations(save, form):
    path = save("".join(form.format(*line) + "\n" for line in GRAPH).encode())
    assert query(path, "select name, dur, self_dur, depth from slice order by ts, depth") == [
        ("outer", 14100, 1700, 0), ("leaf", 400, 400, 1), ("middle", 12000, 750, 1), ("slow", 11250, 11250, 2)]
    assert health(path) == {}


def test_a_function_graph_follows_switches_and_lost_ends(save):
    path = save(b"""# tracer: function_graph
 0)               |  sleep() {
 ------------------------------------------
 0)   a-5    =>   b-6
 ------------------------------------------

 0)   ==========> |
 0)               |  lost() {
 0)   1.000 us    |    leaf();
 0)   2.000 us    |  next();
 0)   b-6    =>   a-5
 0) ! 100.000 us  |  }
""")
    assert query(path, "select s.name, dur, repaired, tid from slice s join thread using (utid) order by 1") == [
        ("leaf", 1000, 0, 6), ("lost", 1000, 1, 6), ("next", 2000, 0, 6), ("sleep", 100000, 0, 5)]


def test_only_a_line_that_may_have_held_data_is_a_loss(save):
    harmless = b"* daemon started *\n" + text((1, "a-5", "bprint: f: one")) + b" two=2\n" + \
        text((2, "a-5", "<stack trace>")) + b" => schedule\n"
    assert health(save(harmless)) == {"skipped_text": 3}
    run("info", save(harmless), "--strict")
    broken = "  <idle>-0 [0#0] 1.000070: sched_switch: prev_pid=0\n"
    for content in [KERNEL + broken, broken + KERNEL, PAGE.replace("</script></html>", broken + "</script></html>")]:
        assert health(save(content.encode())) == {"skipped_line": 1}


def test_the_text_of_perf_script_is_not_taken_for_ftrace(save):
    path = save(b":-1 -1 [000] 1.0: 5 cpu-clock:  4010 f (/a)\n" + b"a 7 [000] 1.1: 5 cpu-clock:  4010 f (/a)\n")
    assert query(path, "select format from source") == [("perf-script",)]


def test_shares_of_the_cores_count_only_the_time_in_which_all_were_recorded(save):
    path = save(text((0, "<idle>-0", switch(0, 5)), (700, "t-5", switch(5, 0)), (600, "<idle>-0", switch(0, 6), 1),
                     (900, "t-6", switch(6, 0), 1), (1000, "<idle>-0", switch(0, 5))))
    found = tables("cores", path)
    assert pick(found["summary"], "busy_dur busy_cores serial_dur parallel_dur unknown_dur recorded_dur") == [
        (1_000_000, 1, 200_000, 100_000, 600_000, 400_000)]
    assert pick(found["cores"], "busy_share") == [(0.25,), (0.75,)]
    assert "in the 400 µs in which all were recorded" in run("cores", path).stdout


def test_a_core_whose_buffer_filled_up_is_unknown_from_then_on(save):
    def turns(cpu, tid, step):
        return [(step * i, "t-1", switch(tid, 0) if i % 2 else switch(0, tid), cpu) for i in range(1001)]
    path = save(text(*sorted(turns(0, 5, 1) + turns(1, 6, 10))))
    assert query(path, "select sum(dur) from sched join thread using (utid) where tid = 5") == [(500_000,)]
    assert pick(tables("cores", path)["summary"], "recorded_dur busy_cores") == [(1_000_000, 1)]


LATENCY = """# tracer: wakeup
#
# wakeup latency trace v1.1.5 on 6.1.0
# latency: 40 us, #4/4, CPU#12 | (M:preempt VP:0, KP:0, SP:0 HP:0 #P:16)
  <idle>-0        12dNh4.    0us+:        0:120:R   + [012]       8: 94:R my app
  <idle>-0        12dNh4.   11us : try_to_wake_up <-hrtimer_wakeup
  <idle>-0        12d..3.   25us!: sched_switch: swapper/12:0 [120] R ==> my app:8 [94]
  my app-8        12d..3. 1040us : sched_switch: my app:8 [94] S ==> swapper/12:0 [120]
"""


def test_the_latency_layout_counts_microseconds_from_its_start(save):
    path = save(LATENCY.encode())
    assert query(path, "select ts, cpu from event") == [(0, 12), (11000, 12), (25000, 12), (1040000, 12)]
    assert query(path, "select ts, dur, name from sched join thread using (utid) where tid = 8") == [
        (25000, 1015000, "my app")]
    assert query(path, "select clock from source") == [("since its start",)] and health(path) == {}


def seeds():
    """One of each layout, for the fuzzer."""
    graph = "".join(" 7.{0:06} | 1) sh-42 | {1:>13} |  {2}\n".format(*line) for line in GRAPH) + " 1) a-5 => b-6\n"
    tasks = text((1, "a-5 (4)", "task_newtask: pid=6 comm=b clone_flags=3d0f00"), (2, "b-6", "sys_read(fd: 3)"),
                 (3, "b-6", "tracing_mark_write: G|4|t|n|1"), (4, "b-6", switch(6, 5, "X")), (5, "a-5", switch(5, 6)))
    return [KERNEL.encode(), TRACE_CMD.encode(), PAGE.encode(), graph.encode(), tasks, LATENCY.encode(),
            b"TRACE:\n" + zlib.compress(KERNEL.encode())]
