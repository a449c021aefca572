"""The text of `perf script`."""
import pytest

from harness import ROOT, health, pick, query, refusal, tables, value

SCRIPT = """# ========
# captured on : some day
my app 2 10/11 [001] 5.000001: 250 cycles:ppp:
\tffffffff81000010 schedule+0x10 ([kernel.kallsyms])
\t            1234 std::map<int, int>::at(int const&) const+0x4 (/opt/my (old) app (deleted))
\t            1200 _Z4betav (/opt/app)
\t            ff00 [unknown] (/lib/libc.so.6)

my app 2 10/11 [001] 5.000002: PERF_RECORD_SWITCH IN
my app 2 10/11 [001] 5.000003: 1 page-faults: 7f00 [unknown] (//anon)             4010 add+0x2 (/opt/app)
my app 2 10/11 [001] 5.000005: PERF_RECORD_SWITCH OUT preempt
   other 10/12 [000] 5.000006: sched:sched_waking: comm=x pid=13 prio=120 target_cpu=000
"""
RECORDS = """\
       perf-exec     0 [000] K      0.000000: PERF_RECORD_COMM: perf-exec:9/9
             app     9 [000] U      1.000000: PERF_RECORD_FORK(9:10):(9:9)
             app    10 [000] U      1.000010: PERF_RECORD_SWITCH IN
             app    10 [000] U      1.000030:          5 cycles:               0           401000 a->b (/x) insn: 90
  x.c:3
             app     9 [000] U      1.000090: PERF_RECORD_SWITCH IN
             app     9 [000] U      1.000100: PERF_RECORD_SWITCH OUT
"""
SAMPLES = "select ts, tid, cpu, kind, weight, function from sample join thread using (utid) left join stack s " \
          "on s.id = stack_id"


@pytest.mark.parametrize("content", [SCRIPT.encode(), SCRIPT.replace("\n", "\r\n").encode("utf-16"),
                                     SCRIPT.replace("\t", "        ").rstrip().encode("utf-8-sig")], ids=len)
def test_samples_stacks_and_switches(save, content):
    path = save(content)
    assert query(path, SAMPLES) == [(5_000_001_000, 11, 1, "cycles:ppp", 250, "schedule"),
                                    (5_000_003_000, 11, 1, "page-faults", 1, "add"),
                                    (5_000_006_000, 12, 0, "sched:sched_waking", 1, None)]
    assert query(path, "select function, module from stack limit 3") == [
        ("libc.so.6+0xff00", "libc.so.6"), ("beta", "app"),
        ("std::map<int, int>::at(int const&) const", "my (old) app")]
    assert query(path, "select name, pid, dur, end_state from sched join thread using (utid) join (select upid, pid "
                       "from process) using (upid)") == [("my app 2", 10, 3000, "R")]
    assert health(path) == {}


def test_lines_with_no_time_or_period(save):
    path = save(b"java 7 cpu-clock:\n\t10 f (a)\n\t20 g (a)\n\njava 7 cpu-clock:\n\t20 g (a)\n")
    assert pick(tables("top", path)["functions"], "function self_share total_share") == [("g", .5, 1), ("f", .5, .5)]


def test_the_example_has_the_counts_that_grep_finds():
    path = ROOT / "examples/workers.perf-script.txt.gz"
    assert query(path, "select kind, count(*) from sample group by 1") == [("cpu-clock", 1947), ("page-faults", 131)]


@pytest.mark.parametrize("head, row", [
    ("a 7 [001] K  2.5: 9 cycles:", (7, 1, "cycles", 9)), ("a [001] 2.5: 9 cycles:", (None, 1, "cycles", 9)),
    ("a 7 2.5: cpu-clock:pppH:", (7, None, "cpu", 1)), ("a 7 2.5: 9", (7, None, "events", 9))])
def test_other_choices_of_fields(save, head, row):
    assert query(save(f"{head}\n\t10 f (a)\n".encode()), "select tid, cpu, kind, weight, ts from sample left join "
                 "thread using (utid)") == [(*row, 2_500_000_000)]


def test_a_finding_tells_what_its_share_is_of(save):
    method = "geo::Mat<" + "std::pair<int, int>, " * 3 + "4>::operator()"
    lines = [f"app 5/5 [000] 1.{i:03}000: 1000000 cpu-clock:u:\n\t 1020 {method}+0x4 (/bin/app)\n\n"
             for i in range(100)]
    [finding] = tables("report", save("".join(lines).encode()))["findings"]
    assert finding["message"].startswith(
        "geo::Mat<…>::operator() is the hottest code in the process: 100% of its CPU time outside the kernel")


def test_a_switch_that_is_told_twice_counts_once(save):
    text = "".join(f"p {a} [000] {second}.000000: sched:sched_switch: prev_comm=p prev_pid={a} prev_prio=120 "
                   f"prev_state=S ==> next_comm=p next_pid={b} next_prio=120\n"
                   f"p {a} [000] {second}.000001: PERF_RECORD_SWITCH_CPU_WIDE OUT  next pid/tid:  {b}/{b}\n"
                   for second, a, b in [(1, 10, 11), (2, 11, 10), (3, 10, 11)])
    assert query(save(text.encode()), "select tid from sched join thread using (utid) order by ts") == [
        (11,), (10,), (11,)]


def rows(save, text, columns, *words):
    return query(save(text.encode()), f"select {columns} from sample left join thread t using (utid) left join process "
                                      "using (upid) left join stack s on s.id = stack_id", *words)


def test_a_task_that_has_exited_has_no_thread(save):
    text = ":-1    -1 [001] 7.000100: 25 cycles:\n\t10 f (a)\n\n:-1    -1/-1    [001] 7.000200: 26 cycles:\n"
    assert rows(save, text, "tid, weight", "--strict") == [(None, 25), (None, 26)]


@pytest.mark.parametrize("heads, expected", [
    (["mill   700         11 cycles:", "mill   700 12345678901 cycles:"],
     [("mill", 700, 11), ("mill", 700, 12345678901)]),
    (["mill 700 11 cycles:", "mill 700 250000 cycles:"], [("mill", 700, 11), ("mill", 700, 250000)]),
    (["worker 1 22382 cycles:", "worker 2 22383 cycles:"], [("worker 1", 22382, 1), ("worker 2", 22383, 1)]),
    (["worker 1 cycles:", "main cycles:"], [("worker 1", None, 1), ("main", None, 1)]),
    (["ksoftirqd/0     14         30 cycles:"], [("ksoftirqd/0", 14, 30)]),
    (["mill   700/701           30 cycles:"], [("mill", 701, 30)]),
    (["VM:12345 VCPU:001 guest   700 [001]     1.000000:         30 cycles:"], [("guest", 700, 30)]),
    (["com.example.long.name\t700/701 [001] 1.000000: 30 cycles:"], [("com.example.long.name", 701, 30)])])
@pytest.mark.parametrize("indent", ["\t", "", "    "])
def test_names_tids_and_periods_are_told_apart(save, heads, expected, indent):
    text = "".join(f"{head}\n{indent}401000 RegExp: a (/x)\n{indent}dd77 main (/x)\n\n" for head in heads)
    assert rows(save, text, "t.name, tid, weight, function", "--strict") == [(*row, "RegExp: a") for row in expected]


def test_heads_alone_are_samples(save):
    text = "      mill-timer 700/701 [007] 11.695317: \n     mill worker 700/702 [010] 11.718048: \n"
    assert rows(save, text, "t.name, pid, cpu") == [("mill-timer", 700, 7), ("mill worker", 700, 10)]


@pytest.mark.parametrize("tail", [
    "cycles:      55d0c0401010 f+0x1 (/x) 0x55d0c0401000/0x55d0c0401008/P/-/-/0  0x10/0x20/M/-/-/3",
    "cycles:      55d0c0401010 f+0x1 (/x) 0x55d0c0401000(/x)/0x55d0c0401008(/x)/P/-/-/0",
    "cycles:      55d0c0401010 f+0x1 (/x)g+0x4(/x)/h+0x0(/x)/P/-/-/0 g+0x4(/x)/h+0x0(/x)/P/-/-/0",
    "cycles:      55d0c0401010 f+0x1 (/x+0x1010) insn: 48 01 c2\t\taddq %rax, %rdx \t IPC: 0.50 (5/10)",
    "cycles:      55d0c0401010 f+0x1 (/x)\n\tf+1:\n\t000055d0c0401010\tinsn: 75 e6\t# PRED 3 cycles [3]",
    "cycles:      55d0c0401010 f+0x1 (/x)\n  x.c:3\n|3        sum += i;",
    "cycles:      55d0c0401010 f+0x1 (/x)\n             app     7     1.000000: \tmetric:    0.50  insn per cycle",
    "cycles:      55d0c0401010 f+0x1        1a2b3c4d 4K 2M",
    "branches:u:   call                     55d0c0401010 f+0x1 (/x) =>     55d0c0402000 g+0x0 (/x)",
    "kmem:kfree: call_site=ffffffff81000010 ptr=(nil)     55d0c0401010 f+0x1 (/x)"], ids=range(10))
def test_fields_that_need_other_hardware_or_rights(save, tail):
    text = f"             app     7     1.000000:          5 {tail}\n" * 2
    assert rows(save, text, "tid, weight, function", "--strict") == [(7, 5, "f")] * 2


def test_a_number_among_a_tracepoint_s_fields_is_no_frame(save):
    text = "app     7 [000]     1.000000: block:block_rq_issue: 8,0 W 4096 () 123 + 8 [app]\n"
    assert rows(save, text, "kind, function", "--strict") == [("block:block_rq_issue", None)]


@pytest.mark.parametrize("name, frames", [
    ("Cart::total->Item::<init>->price+0x4", ["Cart::total", "Item::<init>", "price"]),
    ("Ptr<int>::operator->() const", None), ("Ptr::operator->*", None), ("call<fn(u8) -> u8>", None),
    ("f(decltype(a->b))", None), ("RegExp:a->b", None), ("Outer$Inner$1.run", None),
    ("mill::Bin$LT$T$GT$::fill::h0123456789abcdef", ["mill::Bin<T>::fill"]),
    ("_$LT$$RF$u8$u20$as$u20$core..Clone$GT$::f::_$u7b$$u7b$closure$u7d$$u7d$",
     ["<&u8 as core::Clone>::f::{{closure}}"]),
    ("core::ptr::drop::h0000000000000000.llvm.77", ["core::ptr::drop"])])
def test_inlined_chains_and_rust_s_escapes(save, name, frames):
    path = save(f"a 7 1.000000: 9 cycles:\n\t10 {name} (/x)\n".encode())
    assert query(path, "select function from stack") == [(frame,) for frame in frames or [name]]


@pytest.mark.parametrize("time", ["{}.000000: ", ""])
def test_a_tid_in_another_process_is_another_thread(save, time):
    text = "".join(f"{task}/105 {time.format(i + 1)}cycles:\n\t10 f (a)\n\n"
                   for i, task in enumerate(["oven 100", "oven 100", "sink 200"]))
    assert rows(save, text, "t.name, pid") == [("oven", 100), ("oven", 100), ("sink", 200)]


def test_a_pid_that_is_forked_again_is_another_process(save):
    text = "".join(f"sh 1 {s}.000001: PERF_RECORD_FORK(9:9):(1:1)\n{name} 9 {s}.000002: 5 cycles:  401000 f (/x)\n"
                   f"{name} 9 {s}.000003: PERF_RECORD_EXIT(9:9):(1:1)\n" for s, name in [(1, "one"), (2, "two")])
    assert rows(save, text, "process.name, pid, process.start_ts") == [
        ("one", 9, 1_000_001_000), ("two", 9, 2_000_001_000)]


@pytest.mark.parametrize("line, found", [
    (" instruction trace error type 1 time 9.000000100 cpu 0 pid 7 tid 7 ip 0 code 8: Lost trace data",
     {"events_lost": 1}),
    ("a 7 1.500000: PERF_RECORD_LOST lost 12", {"events_lost": 12}),
    ("a 7 0.000000: PERF_RECORD_LOST_SAMPLES: id:3: lost samples :4", {"events_lost": 4}),
    ("Warning:\nProcessed 900 events and lost 3 chunks!", {"events_lost": 3, "skipped_text": 1}),
    ("Processed 800 samples and lost 12.50%!", {"events_lost": 100}),
    ("Failed to open /lib/libc-2.31.so, continuing without symbols", {"skipped_text": 1}),
    ("00000: 9 cyc\n\t10 f (a)", {"skipped_line": 2}), ("PERF_RECORD_FINISHED_ROUND", {})], ids=range(8))
def test_a_line_is_a_loss_only_if_it_tells_of_one_or_may_be_data(save, line, found):
    sample = "a 7 1.000000: 9 cycles:\n\t10 f (a)\n\n"
    path = save(f"{sample}{line}\n\n{sample}".encode())
    assert (value(path, "select count(*) from sample"), health(path)) == (2, found)


def test_a_thread_whose_exit_is_not_shown_ends_at_its_last_line(save):
    assert query(save(RECORDS.encode()), "select tid, pid, dur from sched join thread using (utid) join process using "
                 "(upid) order by ts", "--strict") == [(10, 9, 20_000), (9, 9, 10_000)]


def test_a_text_that_is_mostly_trace_errors_is_still_known(save):
    errors = " instruction trace error type 1 time 9.0 cpu 0 pid 7 tid 7 ip 0 code 5: Failed to get instruction\n" * 300
    path = save(f"{errors}a 7 1.000000: 9 branches:\n".encode())
    assert (value(path, "select count(*) from sample"), health(path)) == (1, {"events_lost": 300})


@pytest.mark.parametrize("text", ["Fixes:\n  4011 Mend a crash (again)\nThanks to all who wrote to us of it.\n",
                                  "0.123: [GC pause 5 ms]\n", "name: a\nsize: 12\n"])
def test_other_text_is_not_taken_for_it(save, text):
    assert "no format" in refusal("info", save(text.encode() * 5), status=3)


def test_a_cut_frame_is_dropped_and_told(save):
    path = save(b"a 7 1.000000: 9 cycles:\n\t10 f (/x)\n\t20 g (/x)\n\t30 mai")
    assert (query(path, "select function from stack"), health(path)) == ([("g",), ("f",)], {"truncated": 1})


@pytest.mark.parametrize("lines, tids", [
    ([" 3336     raw_syscalls:sys_enter: NR 12 (0, 37f)", " 3336      raw_syscalls:sys_exit: NR 12 = 9"], [3336] * 2),
    ([" 3187 U     PERF_RECORD_MMAP2 3187/3187: [0x1000(0x1000) @ 0 00:00 0 0]: r-xp /p",
      " 3187 U          55fce1fdc1f0 [unknown] ([unknown])"], [3187]),
    (["pool 12   481.980504: cpu-clock: \n\t            1203 f\n"], [None]),
    (["         pool 12   481.978505: cpu-clock:      55fce1fdc1ee f"], [None]),
    (["pool 12   481.980504: cpu-clock: \n\t            1203 f\n"] * 19 +
     ["main   481.980504: cpu-clock: \n\t            1203 f\n"], [None] * 20)], ids=len)
def test_a_tid_is_told_from_an_address_and_from_the_end_of_a_name(save, lines, tids):
    path = save("".join(f"{line}\n" for line in lines * 2).encode())
    assert query(path, "select tid from sample left join thread using (utid)") == [(tid,) for tid in tids * 2]


def test_a_head_with_a_damaged_time_is_a_loss(save):
    heads = [f"               b 23951  {time}    5000000 cpu-clock:      5600c697417f main+0x36 (/b)\n"
             for time in ["1038.378512:"] * 4 + ["103XX", "1038.383510:"]]
    assert health(save("".join(heads).encode())) == {"skipped_line": 1}


@pytest.mark.parametrize("time", ["  1773.98707{}: ", ""])
def test_tasks_with_no_tid_are_threads_by_their_names(save, time):
    text = "".join(f"{name:>16} {time.format(i)}cpu-clock:u: \n" for i, name in enumerate(["oven", "sink", "oven"]))
    assert rows(save, text, "t.name, tid", "--strict") == [("oven", None), ("sink", None), ("oven", None)]
    assert rows(save, text, "t.name", "--thread", "sink") == [("sink",)]
    assert value(save(text.encode()), "select count(*) from thread") == 2


@pytest.mark.parametrize("line, kind", [
    ("cpu-clock:u: ", "cpu"), ("16994 cycles:ppp: ", "cycles:ppp"), ("               s  1773.987077: ", "count"),
    ("raw_syscalls:sys_enter: NR 12 (0, 37f)", "raw_syscalls:sys_enter"),
    ("sched:sched_waking: comm=x pid=13 prio=120 target_cpu=000", "sched:sched_waking"),
    ("syscalls:sys_enter_close: fd: 0x00000003", "syscalls:sys_enter_close")])
def test_a_text_with_few_fields_is_known(save, line, kind):
    assert query(save(f"{line}\n".encode() * 3), "select kind from sample") == [(kind,)] * 3


@pytest.mark.parametrize("line", ["main.c:12: x = 1", "INFO:root: size=3", "db:migrate: done", "cycles: 12 in all"])
def test_lines_that_start_like_an_event_are_not_taken_for_it(save, line):
    assert "no format" in refusal("info", save(f"{line}\n".encode() * 5), status=3)
