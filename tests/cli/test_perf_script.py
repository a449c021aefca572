"""The text of `perf script`."""
import pytest

from harness import ROOT, health, pick, query, tables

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
