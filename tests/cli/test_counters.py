"""Counter logs, alone and beside a trace."""
import json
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
    assert health(path) == {"skipped_line": 1}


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
