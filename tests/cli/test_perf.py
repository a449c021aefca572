"""perf.data: built records, and programs that are compiled here for their symbols."""
import os
import platform
import re
import shutil
import subprocess
from struct import pack

import pytest

from harness import health, needs_elf, pick, prose, query, refusal, run, tables, value
from perf_data import ADDRESS, CHAIN, COUNTS, IN_KERNEL, IN_USER, RAW, REGISTERS, STACK, Perf, string

LEAVES = "select function from sample join stack s on s.id = stack_id"


def busy(layout="file"):
    p = Perf(layout)
    p.event("cpu-clock", has=CHAIN)
    faults = p.event("page-faults/period=1/", config=2, has=ADDRESS, period=1)
    p.name(0, 5, 5, "app")
    p.sample(40, 6, [IN_USER, 0x1010, 0x1200], cpu=1, period=300)  # before its fork and map, which are on another core
    p.map(10, 5, 0x1000, 0x1000, "/nowhere/app", 0x4000)
    p.switch(15, 5, "in")
    p.family("fork", 20, 6, 6, 5)
    p.sample(30, 5, [IN_USER, 0x1020, 0x1200], period=100)
    p.sample(35, 5, [0x1030], faults, period=1, address=0xabc)
    p.switch(45, 5, "preempted")
    p.name(50, 6, 6, "tool", is_exec=True)
    p.map(51, 6, 0x1000, 0x1000, "/nowhere/tool")
    p.sample(60, 6, [IN_USER, 0x1010, 0x1200], cpu=1, period=200)
    p.switch(65, 5, "in")
    p.family("exit", 70, 5, 5, 1)
    return p


@pytest.mark.parametrize("layout", ["file", "pipe", "zstd", "sized zstd", "unfinished"])
def test_every_layout_gives_the_same(save, layout):
    path = save(busy(layout))
    assert query(path, "select ts, tid, cpu, substr(kind, 1, 9), weight, function from sample join thread using (utid) "
                       "join stack s on s.id = stack_id order by ts") == [
        (30, 5, 0, "cpu-clock", 100, "app+0x4020"), (35, 5, 0, "page-faul", 1, "app+0x4030"),
        (40, 6, 1, "cpu-clock", 300, "app+0x4010"), (60, 6, 1, "cpu-clock", 200, "tool+0x10")]
    assert query(path, "select pid, name, start_ts, end_ts, parent_upid from process") == [
        (5, "app", None, 70, None), (6, "tool", 20, None, 0)]
    assert query(path, "select ts, dur, end_state from sched") == [(15, 30, "R"), (65, 5, "X")]
    assert query(path, "select ts, address from page_fault") == [(35, 0xabc)]
    assert query(path, "select field(id, 'path') from event where name = 'MMAP'") == [
        ("/nowhere/app",), ("/nowhere/tool",)]
    assert health(path) == {"missing_binary": 2, **({"truncated": 1} if layout == "unfinished" else {})}


def test_events_are_never_added_together(save):
    path = save(busy())
    assert pick(tables("top", path)["summary"], "kind count total") == [("cpu-clock", 3, 600)]
    assert pick(tables("top", path, "--event", "page-faults")["summary"], "count total") == [(1, 1)]
    assert "600 ns of CPU time, in 3 samples. There is also --event page-faults/period=1/" in prose("top", path)
    assert "has cpu-clock, page-faults" in refusal("top", path, "--event", "cycles", status=3)


def test_cycles_come_before_other_counters(save):
    p = Perf()
    for event, name in enumerate(["cache-misses", "cpu_core/cycles:ppp/"], 1):
        p.sample(event, 5, [1], p.event(name, 0), period=10 * event)
    assert pick(tables("top", save(p))["summary"], "total") == [(20,)]


@pytest.mark.parametrize("order", [1, -1], ids=["in order", "late buffer first"])
@pytest.mark.parametrize("has_forks", [False, True])
def test_a_reused_tid_is_another_thread_though_its_exit_was_lost(save, order, has_forks):
    p = Perf()
    p.event("cpu-clock")
    for second, pid in [(1, 100), (2, 200), (3, 300)][::order]:
        if has_forks and pid > 100:
            p.family("fork", second * 10**9, pid, 105, pid)
        for step in range(second):
            p.sample(second * 10**9 + 1 + step, 105, [1], pid=pid)
    assert query(save(p), "select pid, count(*) from sample join thread using (utid) join process using (upid) "
                          "group by utid order by pid") == [(100, 1), (200, 2), (300, 3)]


def test_a_second_fork_of_a_pid_is_another_process(save):
    p = Perf()
    p.event("cpu-clock")
    for second in 1, 2:
        p.family("fork", second * 10**9, 9, 9, 1)
        p.sample(second * 10**9 + 5, 9, [1])
    assert value(save(p), "select count(distinct upid) from sample join thread using (utid)") == 2


def test_a_jit_s_inlined_methods_are_frames(save, tmp_path):
    p = Perf()
    p.event("cpu-clock")
    p.name(0, 5, 5, "java")
    p.sample(1, 5, [0x1010])
    (tmp_path / "perf-5.map").write_text("1000 100 Cart::total->Item::price\n")
    assert query(save(p), "select function from stack", "--symbols", tmp_path) == [("Cart::total",), ("Item::price",)]


def test_a_reused_pid_is_another_process(save):
    p = Perf()
    p.event("cpu-clock")
    for start, name in (10, "one"), (50, "two"):
        p.family("fork", start, 9, 9, 1)
        p.name(start + 1, 9, 9, name, is_exec=True)
        p.sample(start + 5, 9, [1])
        p.family("exit", start + 9, 9, 9, 1)
    assert query(save(p), "select p.name from sample join thread using (utid) join process p using (upid)") == [
        ("one",), ("two",)]


def grouped():
    p = Perf()
    p.event("cycles", 0, has=COUNTS, read_format=4 | 8)
    p.event("instructions", 0, 1)
    for ts, cycles, instructions in (1, 100, 70), (2, 250, 70), (3, 300, 90):
        p.sample(ts, 5, [1], counts=pack("<5Q", 2, cycles, 1, instructions, 2))
    p.side(2, pack("<QQ", 1, 12), 4, 5, 5)
    p.side(13, pack("<Q", 12), 0, 0, 0)
    return p


def test_group_reads_give_what_each_has_counted_and_a_loss_counts_once(save):
    path = save(grouped())
    assert query(path, "select kind, weight from sample") == [
        ("cycles", 100), ("instructions", 70), ("cycles", 150), ("cycles", 50), ("instructions", 20)]
    assert health(path)["events_lost"] == 12


def tracepoint(name, id, *fields):
    return f"name: {name}\nID: {id}\nformat:\n" + "".join(
        f"\tfield:{declared};\toffset:{offset};\tsize:{size};\tsigned:1;\n" for declared, offset, size in fields)


def scheduled(layout="file"):
    p = Perf(layout)
    p.tracepoints("sched", tracepoint("sched_switch", 7, ("pid_t prev_pid", 8, 4), ("long prev_state", 12, 8),
                                      ("char next_comm[4]", 20, 4), ("pid_t next_pid", 24, 4)),
                  tracepoint("sched_waking", 8, ("__data_loc char[] comm", 8, 4), ("pid_t pid", 12, 4)))
    switch, waking = p.event("sched:sched_switch", 2, 7, RAW), p.event("sched:sched_waking", 2, 8, RAW)
    for ts, leaves, state, name, comes in (10, 0, 0, b"a", 5), (20, 5, 1, b"b", 6), (50, 6, 256, b"a", 5):
        p.sample(ts, leaves, [1], switch, period=1, rest=pack("<I8xiq4si", 28, leaves, state, name, comes))
    p.sample(35, 6, [1], waking, period=1, rest=pack("<I8xHHi4s", 20, 16, 2, 5, b"a"))
    return p


@pytest.mark.parametrize("layout", ["file", "pipe"])
def test_scheduler_tracepoints(save, layout):
    path = save(scheduled(layout))
    assert query(path, "select state, ts, dur from thread_state join thread using (utid) where name = 'a'") == [
        ("Running", 10, 10), ("S", 20, 15), ("R", 35, 15), ("Running", 50, 0)]
    assert query(path, "select provider, field(id, 'comm'), field(id, 'pid') from event where name = 'sched_waking'") \
        == [("sched", "a", 5)]


def test_system_calls_and_readings(save):
    p = Perf()
    p.tracepoints("some", tracepoint("sys_enter", 7, ("long id", 8, 8)), tracepoint("sys_exit", 8, ("long id", 8, 8)),
                  tracepoint("clock_set_rate", 9, ("char name[4]", 8, 4), ("int state", 12, 4)))
    enter, leave, rate = (p.event(f"some:{name}", 2, 7 + i, RAW)
                          for i, name in enumerate(["sys_enter", "sys_exit", "clock_set_rate"]))
    for ts, event in (10, enter), (35, leave):
        p.sample(ts, 5, [1], event, period=1, rest=pack("<I8xq4x", 20, 9999))
    p.sample(40, 5, [1], rate, period=1, rest=pack("<I8x4si4x", 20, b"bus", 300))
    assert query(save(p), "select name, ts, dur from slice") == [("sys_9999", 10, 25)]
    assert query(save(p), "select name, value from counter join track t on t.id = track_id") == [
        ("bus frequency (Hz)", 300)]


def test_switches_of_whole_cores(save):
    p = Perf()
    p.event("cpu-clock")
    for ts, leaves, comes in (10, 0, 5), (25, 5, 0), (30, 0, 6):
        p.side(15, pack("<II", comes, comes), ts, leaves, leaves, misc=1 << 13)
        p.side(15, pack("<II", leaves, leaves), ts + 1, comes, comes)
    assert query(save(p), "select tid, dur from sched join thread using (utid)") == [(5, 15), (0, 5), (6, 1)]


def test_what_cannot_be_read_is_refused(save):
    assert "big-endian" in refusal("info", save(b"2ELIFREP" + bytes(200)), status=3)
    assert "no whole header" in refusal("info", save(bytes(busy())[:60]), status=3)


def test_kernel_and_jit_names_come_from_the_symbol_folder(save, tmp_path):
    (tmp_path / "kallsyms").write_text("ffffffff82000000 T _text\nffffffff82000100 T schedule\n"
                                       "ffffffff82000200 t other\n")
    (tmp_path / "perf-5.map").write_text("7000 40 stale\n0x7000 0x40 uint8[] [App] Program::Main(int)[Tier1]\n")
    p = Perf()
    p.event("cpu-clock", has=CHAIN)
    p.features[3] = p.features[4] = string("elsewhere")
    p.map(0, -1, 0xffffffff81000000, 0x1000, "[kernel.kallsyms]_text", 0xffffffff81000000)
    p.map(1, 5, 0x7000, 0x1000, "//anon")
    p.sample(2, 5, [IN_KERNEL, 0xffffffff81000108, IN_USER, 0x7010])
    names = "select function from stack"
    assert query(save(p), names, "--symbols", tmp_path) == [("Program.Main(int)",), ("schedule",)]
    assert query(save(p), names) == [("0x7010",), ("[kernel.kallsyms]+0x108",)]
    assert "copy its /proc/kallsyms" in prose("report", save(p))


PROGRAM = r"""
#define _GNU_SOURCE
#include <stdio.h>
#include <ucontext.h>
#define APART __attribute__((noinline, noipa))
static char *bottom;
APART void dump(void) {
    ucontext_t at;
    getcontext(&at);
    greg_t *r = at.uc_mcontext.gregs;
    printf("%lld %lld %lld\n", r[REG_RBP], r[REG_RSP], r[REG_RIP]);
    for (volatile unsigned char *byte = (void *)r[REG_RSP]; (char *)byte < bottom; byte++) printf("%02x", *byte);
    FILE *maps = fopen("/proc/self/maps", "r");
    for (int c = '\n'; c != EOF; c = getc(maps)) putchar(c);
}
APART int rust(int) __asm__("_ZN4core3fmt5write17h0123456789abcdefE");
APART int cpp(int) __asm__("_ZN2ns6Widget4drawEi");
int rust(int n) { volatile char room[n]; room[0] = 1; dump(); return room[0]; }
int cpp(int n) { volatile char room[300]; room[0] = 1; return rust(n) + room[0]; }
int main(int count, char **words) { bottom = (char *)words; return cpp(count + 40) - 2; }
"""


@pytest.fixture(params=["-pie", "-no-pie"])
def program(request, tmp_path):
    """A program without frame pointers that has printed its own registers, stack and maps, and a recording of that."""
    if platform.machine() != "x86_64":
        pytest.skip("the program is for x86-64")
    path = tmp_path / "program"
    subprocess.run(["gcc", "-xc", "-", "-O2", "-fomit-frame-pointer", "-fPIE", request.param,
                    "-Wl,--build-id=0xabcd1234", "-o", path], input=PROGRAM.encode(), check=True)
    registers, stack, *maps = subprocess.check_output([path], text=True).splitlines()
    registers, stack = list(map(int, registers.split())), bytes.fromhex(stack)
    p = Perf()
    p.event("cpu-clock", has=REGISTERS | STACK, registers=0b111 << 6)
    for start, end, offset, file in re.findall(r"(\w+)-(\w+) r-xp (\w+) \S+ \d+ +(/.*)", "\n".join(maps)):
        p.map(1, 5, int(start, 16), int(end, 16) - int(start, 16), file, int(offset, 16))
    p.sample(2, 5, [registers[2]], rest=pack("<Q3qQ", 2, *registers, len(stack)) + stack + pack("<Q", len(stack)))
    return path, p


@needs_elf
def test_stacks_are_unwound_and_names_demangled(save, program):
    path, p = program
    p.build_id(path, "abcd1234")
    assert query(save(p), "select function from stack where module = 'program' and function != '_start'") == [
        ("main",), ("ns::Widget::draw",), ("core::fmt::write",), ("dump",)]


@needs_elf
def test_another_build_is_not_used_and_a_moved_one_is_found(save, program, tmp_path):
    path, p = program
    p.build_id(path, "abcd9999")
    assert value(save(p), LEAVES).startswith("program+0x")
    assert "program is not the build that was traced" in prose("report", save(p))
    del p.features[2]
    p.build_id(path, "abcd1234")
    (tmp_path / "elsewhere").mkdir()
    shutil.move(path, tmp_path / "elsewhere")
    assert value(save(p), LEAVES, "--symbols", tmp_path / "elsewhere") == "dump"


@needs_elf
def test_with_no_build_id_a_file_that_is_newer_than_the_trace_is_not_used(save, program):
    path, p = program
    trace = save(p)
    assert value(trace, LEAVES) == "dump"
    os.utime(path, (0, trace.stat().st_mtime + 10))
    assert "has changed since" in prose("report", trace)


def test_of_two_alike_events_the_one_with_more_samples_is_taken(save):
    p = Perf()
    kernel, user = p.event("cpu-clock:k"), p.event("cpu-clock:u")
    for ts, event in enumerate([kernel, user, user], 1):
        p.sample(ts, 5, [1], event)
    assert pick(tables("top", save(p))["summary"], "kind") == [("cpu-clock:u",)]


def test_simpleperfs_own_records_are_stepped_over(save):
    perf = Perf()
    perf.event("cpu-clock")
    perf.sample(10, 7, [0x1000])
    perf.records.append(pack("<IHH", 32769, 1, 24) + bytes(65536 + 16))  # the kernel's symbols
    perf.sample(20, 7, [0x1000])
    path = save(perf)
    assert query(path, "select ts from sample") == [(10,), (20,)] and "damaged" not in health(path)


def seeds():
    unwound = Perf()
    unwound.event("cpu-clock", has=REGISTERS | STACK, registers=0b111 << 6)
    unwound.map(1, 5, 0x1000, 0x1000, "//anon")
    unwound.sample(2, 5, [0x1010], rest=pack("<10Q", 2, 0x8000, 0x8000, 0x1010, 32, 0x8010, 0x1020, 0, 0x1030, 32))
    return [busy(), busy("pipe"), busy("zstd"), grouped(), scheduled(), unwound]


def test_code_with_no_rules_is_unwound_by_its_frame_pointer(save):
    assert query(save(seeds()[-1]), "select function from stack") == [("0x102f",), ("0x101f",), ("0x1010",)]


@pytest.mark.parametrize("turns, running", [([], 90), ([(40, "out"), (70, "in")], 60)])
def test_a_program_runs_from_its_start_until_its_first_switch(save, turns, running):
    p = Perf()
    p.event("cpu-clock", switches=True)
    p.name(10, 5, 5, "app", is_exec=True)
    for ts, way in turns:
        p.switch(ts, 5, way)
    p.family("exit", 100, 5, 5, 4)
    assert query(save(p), "select min(ts), sum(dur) from thread_state where state = 'Running'") == [(10, running)]


def test_a_thread_that_never_switches_was_running(save):
    p = Perf()
    p.event("cpu-clock", switches=True)
    p.name(10, 5, 5, "app")
    p.sample(30, 5, [0x1020], cpu=1)
    p.sample(70, 5, [0x1020], cpu=1)
    assert query(save(p), "select ts, dur, cpu from sched") == [(10, 60, 1)]


def test_throttling_is_told(save):
    t = Perf()
    t.event("cpu-clock")
    t.sample(10, 1, [4096])
    t.side(5, pack("<QQQ", 11, 1, 1), 11, 1, 1)
    assert health(save(t))["throttled"] == 1


@pytest.mark.parametrize("spelled, arch, width", [("x86_64", "x64", 8), ("i686", "x86", 4), ("aarch64", "arm64", 8),
                                                  ("riscv64", "riscv64", 8)])
def test_an_architecture_has_one_name_in_every_format(save, spelled, arch, width):
    perf = seeds()[0]
    perf.features[6] = string(spelled)
    assert query(save(perf), "select arch, pointer_size from source") == [(arch, width)]


def test_periods_too_long_to_add_up_can_be_saved(save, tmp_path):
    p = Perf()
    p.event("cpu-clock")
    for ts in (1, 2, 3):
        p.sample(ts, 5, [0x1000], period=2 ** 62)
    run("export", save(p), "-o", tmp_path / "out.weft")
    assert query(tmp_path / "out.weft", "select sampled_dur from thread") == [(2 ** 62 - 1,)]
