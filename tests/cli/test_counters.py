"""Counter logs, alone and beside a trace."""
import json
import re
import struct

import pytest

from capture import Capture
from etl import end_at, machine
from harness import ROOT, health, pick, prose, query, refusal, tables, value

MS = 10**6
HARVESTER = (ROOT / "examples/harvester.csv").read_text()
PCM = (ROOT / "examples/pcm.csv").read_text()
PERF = """\
# started on Wed May  1 10:00:00 2024

     0.100000000,CPU0,3000,,cycles:u,100000000,100.00,,
     0.100000000,CPU0,1500,,instructions:u,50000000,50.00,0.50,insn per cycle
     0.100000000,CPU0,,,,,,0.10,stalled cycles per insn
     0.100000000,CPU0,2.50,MiB,uncore_imc/cas_count_read/,600000000,100.00,,
     0.100000000,CPU1,7,,cpu/event=0x34,umask=0x1/,100000000,100.00,,
     0.150000000,CPU0,<not counted>,,cycles:u,0,100.00,,
     0.150000000,CPU0,<not counted>,,instructions:u,0,0.00,,
     0.150000000,CPU1,<not supported>,,cpu/event=0x34,umask=0x1/,0,100.00,,
     summary,CPU0,3000,,cycles:u,100000000,100.00,,
"""
READINGS = "select ts - (select start_ts from trace_bounds), dur, scope, cpu, name, value from hw_counter"


def test_a_harvester_log_is_scaled_by_the_time_that_each_counter_was_observed(save):
    path = save(HARVESTER.encode())
    trace = save(end_at(machine(), 50 * MS), "trace")
    found = tables("cores", trace, path, "--interval", "50ms", "--clock-offset", "-14586.99s")
    assert pick(found["core_metrics"][:1], "cpu cycles ipc l1_misses l3_misses tlb_misses l3_cost tlb_cost l1_cost") \
        == [pytest.approx((0, 100e6, 1.35, 100_000, 10_000, 20_000, 0.018, 0.006, 0.007))]
    assert pick(found["metrics"], "memory_read_bytes") == [(640_000 * 17 // 5,)]
    assert value(path, "select value from hw_counter where cpu = 1 and name = 'instructions' limit 1") is None


@pytest.mark.parametrize("tlb, cache, read", [
    ("", "", None), ("", ";64;0;0;0", 64), ("", ";7;8;9", None), ("", ";7;8;9;64;0;0;0", 64),
    (";64;0;0;0", ";64;0;0;0", 128)])
def test_each_layout_of_a_harvester_log_and_midnight(save, tlb, cache, read):
    path = save(f"BEGIN\n23:59:59:998;5000;TLB;1;10;2;0{tlb}\nsome message\n"
                f"0:0:0:4;5000;CACHE;1;10;3;0;0;0;0;0{cache}\n".encode())
    assert query(path, "select cpu_count, end_ts - start_ts, (select sum(value) from hw_counter where name = "
                       "'memory_read_bytes') from source") == [(1, 11 * MS, read)]
    assert health(path) == {"skipped_text": 1}


def test_pcm_ratios_are_of_sums(save):
    path = save(PCM.encode())
    found = tables("cores", path)
    assert pick(found["metrics"], "instructions ipc l3_misses") == [pytest.approx((3.3e9, 3.3 / 1.8, 630_000))]
    assert query(path, "select dur, value from hw_counter where name = 'TEMP'") == [(10**9, 55), (10**9, None)]
    assert value(path, "select sum(value) from hw_counter where name = 'l3_hits'") == 1_800_000 + 30_000


def test_an_old_pcm_log_names_groups_once_and_swaps_lines_for_energy(save):
    path = save(b"Intel PCM\nSystem;;;;Socket0;Proc Energy (Joules);Core12 (Socket 1);;\n"
                b"Date;Time;TIME(ticks);READ;L3MISS;SKT0;EXEC;FREQ;\n"
                b"2017-01-01;10:00:01;1e+03;0.5;2;30;0.5;-nan;\n2017-01-01;10:00:03;2e+03;0;0;0;0;0;\n")
    assert query(path, "select dur, scope, place, cpu, name, value from hw_counter where dur = 1e9") == [
        (10**9, *row) for row in [
            ("machine", None, None, "ticks", 1e9), ("machine", None, None, "memory_read_bytes", 5e8),
            ("socket", "S0", None, "l3_misses", 2e6), ("socket", "S0", None, "Proc Energy (Joules)", 30),
            ("cpu", None, 12, "EXEC", 0.5), ("cpu", None, 12, "FREQ", None),
            ("cpu", None, 12, "instructions", 5e8), ("cpu", None, 12, "cycles", None)]]


def test_perf_stat(save):
    path = save(PERF.encode())
    assert query(path, READINGS) == [
        (0, 100 * MS, "cpu", 0, "cycles:u", 3000), (0, 100 * MS, "cpu", 0, "instructions:u", 1500),
        (0, 100 * MS, "socket", None, "uncore_imc/cas_count_read/", 2.5),
        (0, 100 * MS, "cpu", 1, "cpu/event=0x34,umask=0x1/", 7), (100 * MS, 50 * MS, "cpu", 0, "cycles:u", 0),
        (100 * MS, 50 * MS, "cpu", 0, "instructions:u", None),
        (100 * MS, 50 * MS, "cpu", 1, "cpu/event=0x34,umask=0x1/", None)]
    assert pick(tables("cores", path)["metrics"], "ipc memory_read_bytes") == [(pytest.approx(0.5), 2_621_440)]


@pytest.mark.parametrize("middle, more, scope", [
    ("5,,cs,10,100.00,,", {}, ("machine", None, None)),
    ("5,,cs,12.60%,10,100.00,,", {}, ("machine", None, None)),
    ("CPU3,5,,cs", {"cpu": "3"}, ("cpu", None, None)),
    ("S0-D0-C3,2,5,,cs,10,100.00,,", {"core": "S0-D0-C3"}, ("core", "S0-D0-C3", None)),
    ("S1,8,5,,cs,10,100.00,,", {"socket": "S1"}, ("socket", "S1", None)),
    ("my-app-42,5,,cs,10,100.00,,", {"thread": "my-app-42"}, ("thread", None, "my-app 42")),
])
def test_each_scope_of_perf_stat_as_csv_and_json(save, middle, more, scope):
    as_json = json.dumps({"interval": 1.5, **more, "counter-value": "5.000000", "unit": "", "event": "cs",
                          "event-runtime": 10, "pcnt-running": 100.0})
    for line in f"1.500000000,{middle}", as_json:
        assert query(save(line.encode() + b"\n"), "select dur, value, c.name, scope, place, t.name || ' ' || tid "
                                                  "from hw_counter c left join thread t using (utid)") == [
            (1500 * MS, 5, "cs", *scope)]


TABLE = """\
the program says 1,234 things
3 apples

 Performance counter stats for './app 7' (2 runs):

          1,234.50 msec task-clock                #    0.494 CPUs utilized            ( +- 14.17% )
            16,466      page-faults               #   13.338 K/sec
     3,000,000,123      cycles:u                  #    2.430 GHz                      ( +-  0.50% )  (75.00%)
                                                  #    0.10  stalled cycles per insn  (75.00%)
                        TopdownL1                 #     20.0 %  tma_backend_bound
               197      cs                        mygroup
     <not counted>      branches                                                      (0.00%)
     <not counted>      cache-misses
   <not supported>      instructions

             2.500 +- 0.005 seconds time elapsed  ( +- 14.01% )

       1.100000000 seconds user
       0.134000000 seconds sys

Some events weren't counted. Try disabling the NMI watchdog:
\techo 0 > /proc/sys/kernel/nmi_watchdog
"""


@pytest.mark.parametrize("thousands, point",
                         [(",", "."), (".", ","), ("", "."), ("\u202f", ","), (" ", ","), ("’", ".")])
def test_perf_stat_s_table_in_any_locale(save, thousands, point):
    text = re.sub(r"(?<=\d)[,.](?=\d)", lambda mark: thousands if mark[0] == "," else point, TABLE)
    assert query(save(text.encode()), "select dur / 1e9, name, value, unit, coverage from hw_counter", "--strict") == [
        (2.5, *row) for row in [
            ("task-clock", 1234.5, "msec", 1), ("page-faults", 16466, None, 1), ("cycles:u", 3_000_000_123, None, .75),
            ("cs mygroup", 197, None, 1), ("branches", None, None, 0), ("cache-misses", None, None, None),
            ("instructions", None, None, 1)]]


def test_older_tables_and_runs_that_were_appended(save):
    run = (" Performance counter stats for 'a':\n\n   5.250000 task-clock (msec)  # 0.9 CPUs utilized\n"
           "   1,23,456 cycles    # 1 GHz   [50.00%]\n\n   0.500000000 seconds time elapsed\n\n")
    assert query(save(run.encode() * 2), "select ts / 1e9, value, unit, coverage from hw_counter") == [
        (start, *row) for start in (0, .5) for row in [(5.25, "msec", 1), (123456, None, .5)]]


@pytest.mark.parametrize("table, csv, scope", [
    ("", "", ("machine", None, None)), ("CPU3      ", "CPU3,", ("cpu", 3, None)),
    ("S0-D0-C3           2 ", "S0-D0-C3,2,", ("core", None, "S0-D0-C3")),
    ("S1      128 ", "S1,128,", ("socket", None, "S1")),
    ("N0        8 ", "N0,8,", ("node", None, "N0")),
    ("  3 Web Content-42 ", "3 Web Content-42,", ("thread", None, "3 Web Content"))])
def test_each_scope_of_perf_stat_as_a_table_and_without_intervals(save, table, csv, scope):
    line = f"{table}               500      cs\n"
    for text, dur in [(f"#           time CPU    counts unit events\n     1.500000000 {line}", 1500 * MS),
                      (f" Performance counter stats for 'system wide':\n{line} 1.5 seconds time elapsed\n", 1500 * MS),
                      (f"{csv}500,,cs,1000,100.00,,\n", None)]:
        assert query(save(text.encode()), "select dur, value, c.name, scope, cpu, coalesce(place, t.name) from "
                     "hw_counter c left join thread t using (utid)", "--strict") == [(dur, 500, "cs", *scope)]


def test_a_task_that_slept_counted_zero(save):
    text = ("#           time             counts unit events\n     0.100000000      <not counted> msec task-clock\n"
            "     0.100000000        100,000,000 ns   duration_time\n")
    assert value(save(text.encode()), "select value from hw_counter where name = 'task-clock'") == 0


def test_the_length_of_a_run_follows_from_the_cpus_that_it_used(save):
    log = save(b"500.00,msec,task-clock,500000000,100.00,0.250,CPUs utilized\n"
               b",,,,,0.1,more\n7,,cs,500000000,100.00,,\n")
    assert (query(log, "select dur, value from hw_counter"), health(log)) == ([(2000 * MS, 500), (2000 * MS, 7)], {})


@pytest.mark.parametrize("text, line, kind", [
    (PERF, "1.5,2.5", "skipped_text"), (PERF, '{"the program": 1}', "skipped_text"),
    (PERF, "50%...     0.150000000,CPU1,9,,cs,1,100.00,,", "skipped_line"),
    (PCM, "Cleaning up 2 cores", "skipped_text"), (PCM, "oops,0.1,1.0,0.1", "skipped_line"),
    (HARVESTER, "14:3:7:18;5000;CAC", "skipped_line")], ids=range(6))
def test_a_skipped_line_is_a_loss_only_if_it_may_be_data(save, text, line, kind):
    assert health(save(f"{text.rstrip()}\n{line}\n".encode())) == {kind: 1}


def test_a_table_with_no_end_is_cut(save):
    assert "truncated" in health(save(TABLE.partition("     3,000")[0].encode()))


def test_pcm_s_local_and_remote_memory_are_in_mib(save):
    log = save(b"System,System,Core0 (Socket 0),,,\nDate,Time,IPC,LMB,RMB,\n2024-05-01,10:00:01.000,1,100,3,\n")
    assert query(log, "select value from hw_counter where unit = 'bytes'") == [(100 << 20,), (3 << 20,)]


def separated(text, separator):
    old = ";" if text is HARVESTER else ","
    return text.replace(old, separator).replace(f"0x34{separator}umask", "0x34,umask")


@pytest.mark.parametrize("text", [HARVESTER, PCM, PERF], ids=["harvester", "pcm", "perf"])
def test_a_log_as_people_save_it_reads_the_same(save, text):
    clean = query(save(text.encode()), READINGS)
    for variant in [text.replace("\n", "\r\n").encode(), text.encode("utf-8-sig"), text.encode("utf-16"),
                    text.rstrip().encode(), (text + "\n\n").encode(), separated(text, " ; ").encode(),
                    separated(text, "\t").encode(), separated(text, ";").replace(".", ",").encode(),
                    "".join(f'"{line}"\n' for line in text.splitlines()).encode()]:
        assert query(save(variant), READINGS, "--strict") == clean, variant


def test_a_pcm_log_may_have_slashes_in_its_dates_and_a_column_of_notes(save):
    noted = "".join(f"{line},note\n" for line in PCM.replace("2024-05-01", "2024/05/01").splitlines())
    assert query(save(noted.encode()), READINGS) == query(save(PCM.encode()), READINGS)


@pytest.mark.parametrize("text", [HARVESTER, PCM, PERF.rpartition("     summary")[0]], ids=["harvester", "pcm", "perf"])
def test_a_cut_last_line_is_dropped_and_told(save, text):
    before, _, last = text.rstrip().rpartition("\n")
    whole = [row[2:] for row in query(save(before.encode() + b"\n"), READINGS)]
    for size in range(7, len(last) - 3, 3):
        path = save(f"{before}\n{last[:size]}".encode())
        assert [row[2:] for row in query(path, READINGS)] == whole, last[:size]
        assert health(path) == {"truncated": 1}


@pytest.mark.parametrize("text, cause", [
    (PCM.replace("0.60", "0,60"), "line 3: has 14 fields, and the header 13; if commas are also its decimal points"),
    (PCM.replace("2024-05-01", "01/05/2024"), "line 3: '01/05/2024 10:00:01.000' is not a time"),
    (PCM.replace("0.60", "lots"), "line 3: field 6 is 'lots'"),
    (PCM.replace("10:00:02", "09:00:02"), "line 4: the time steps back"),
    (PERF.replace("2.50", "2,50"), "line 6: is not a value, a unit, an event"),
    (HARVESTER.replace(";640000", ""), "line 3: a CACHE line has 19 values, which fits no layout for 2 CPUs"),
    ("BEGIN\n", "no whole reading"),
], ids=range(7))
def test_an_ambiguous_log_names_the_line_and_the_cause(save, text, cause):
    assert cause in refusal("cores", save(text.encode()), status=3)


def busy_trace(**more):
    t = machine(**more)
    t.switch(0, 0, 0, 1)
    t.switch(0, 1, 0, 0)
    t.switch(10 * MS, 0, 1, 2)
    t.switch(40 * MS, 0, 2, 0)
    return end_at(t, 200 * MS)


def test_a_core_s_counts_are_shared_by_running_time_with_idle_left_out(save):
    log, trace = save(PERF.encode(), "log"), save(busy_trace(), "trace")
    sql = "select ts / 1000000, cpu, tid, value, exact from core_counter(50000000) c left join thread using (utid) " \
          "where c.name in ('cycles:u', 'uncore_imc/cas_count_read/') and ts < 100000000 order by ts"
    assert query(log, sql, trace) == query(trace, sql, log) == [
        (0, 0, 1, 375, 0), (0, 0, 2, 1125, 0), (0, None, None, 1.25, 1), (50, 0, 0, 1500, 1), (50, None, None, 1.25, 1)]
    assert pick(tables("cores", trace, log, "--process", "app")["thread_metrics"], "tid cycles ipc") == [
        (2, 1125, 0.5), (1, 375, 0.5)]


def pacific():
    """Eight hours behind UTC, and seven from the second Sunday of March to the first of November."""
    return struct.pack("<i64x8Hi64x8Hi", 480, 0, 11, 0, 1, 2, 0, 0, 0, 0, 0, 3, 0, 2, 2, 0, 0, 0, -60)


@pytest.mark.parametrize("started", ["03:00:00", "02:00:00"])
def test_wall_time_is_local_to_the_traced_machine(save, started):
    log, trace = save(PERF.replace("10:00:00", started).encode(), "log"), save(busy_trace(zone=pacific()), "trace")
    assert query(trace, "select utc_offset / 3600e9, start_ts from source", log) == [(-7, 0), (None, 0)]


def test_a_log_that_misses_the_trace_says_how_to_move_it(save):
    log, trace = save(PERF.replace("10:00:00", "10:05:00").encode(), "log"), save(busy_trace(), "trace")
    assert "does not overlap the trace" in prose("cores", trace, log)
    assert "--clock-offset -300.000s would make them start together" in prose("report", trace, log)
    assert value(trace, "select min(ts) from hw_counter", log, "--clock-offset", "-5m", "--strict") == 0
    without_time = save(PERF.partition("\n")[2].encode(), "bare")
    assert value(trace, "select min(ts) from hw_counter", without_time, "--clock-offset", "20ms") == 20 * MS


def test_poor_ipc_is_a_finding(save):
    log = save(PERF.replace(",3000,", ",4000000000,").replace(",1500,", ",1000000000,").encode(), "log")
    assert ("poor_ipc", 30 * MS) in pick(tables("report", save(busy_trace()), log)["findings"], "rule stake_dur")


@pytest.mark.parametrize("interval", ["1ms", "70ms", "10s"])
def test_totals_are_the_same_for_any_interval_and_end_with_the_log(save, interval):
    log = save(b"0.100000000,CPU0,3000,,cycles,1,100.00,,\n0.100000000,CPU0,1000,,instructions,1,100.00,,\n"
               b"0.120000000,CPU0,<not counted>,,cycles,0,0.00,,\n"
               b"0.120000000,CPU0,200,,instructions,1,100.00,,\n", "log")
    trace = save(busy_trace(), "trace")
    assert pick(tables("cores", trace, log, "--interval", interval)["metrics"], "instructions ipc coverage") == [
        pytest.approx((1200, 1 / 3, 0.6))]
    assert "is taken to start with the trace" in prose("cores", trace, log)


def test_a_log_with_more_cores_than_the_trace_is_told(save):
    log = save(PERF.replace("CPU1", "CPU7").encode(), "log")
    assert "has more cores than the trace" in prose("cores", save(busy_trace(), "trace"), log)


def test_counters_with_no_value_are_not_healthy(save):
    log = save(b"0.100000000,<not supported>,,cycles,0,100.00,,\n")
    assert "nothing here to judge by" in prose("report", log)
    assert "virtual machine" in prose("cores", log)


@pytest.mark.parametrize("name", ["cpu_core/cycles:u/", "cycles/period=9/", "cpu/cycles,period=9/k", "cycles/percore/"])
def test_cycles_in_any_spelling(save, name):
    log = f"1.000000000;100;;{name};1000;100.00;;\n1.000000000;250;;instructions;1000;100.00;;\n"
    assert "IPC was 2.5" in prose("cores", save(log.encode()))


def test_a_thread_s_counter_finds_its_context_in_a_capture(save):
    t = Capture()
    for name, tid in ("Main", 4242), ("Audio", 4243):
        t.zone(0, 2 * 10**9, "z", thread=name)
        t.os_threads[name] = tid
    log = save(b"1.000000000,game-4242,100,,cycles,1000,100.00,,\n1.000000000,init-1,7,,cycles,1000,100.00,,\n", "log")
    assert query(save(t), "select t.name, value from hw_counter join thread t using (utid) order by 2", log) == [
        ("init", 7), ("Main", 100)]


@pytest.mark.parametrize("text", [
    " Performance counter stats for 'b':\n  26      context-switches   #  255.301 /sec\n"
    "  5x1      page-faults        #  500.783 /sec\n  0.179414034 seconds time elapsed\n",
    "#           time             counts unit events\n     0.050183939    49      page-faults   #    1.184 K/sec\n"
    "     zzz                  5      context-switches      #  120.860 /sec\n"], ids=len)
def test_a_damaged_line_of_perf_stat_s_table_is_a_loss(save, text):
    assert health(save(text.encode())) == {"skipped_line": 1}
