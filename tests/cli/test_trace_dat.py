"""trace-cmd's trace.dat."""
import gzip
import json
import shutil
import subprocess

import pytest

import trace_dat
from harness import corpus, health, query, refusal, run, value
from test_ftrace import LATENCY
from trace_dat import CORE_STATS, DATE, OFFSET, TICK_RATE, UNAME, TraceDat

needs_trace_cmd = pytest.mark.skipif(not shutil.which("trace-cmd"), reason="trace-cmd is not installed")
MARK, READ, COPY, SCHEDULE = 0xc0001000, 0xc0002000, 0xc0003000, 0xc0004000
LAYOUTS = [{}, {"order": ">"}, {"long": 4}, {"order": ">", "long": 4}, {"page": 65536}, {"version": 7},
           {"version": 7, "compression": "zstd"}, {"version": 7, "compression": "zstd", "order": ">", "long": 4},
           {"version": 7, "compression": "zlib", "page": 256}]
CUT_LAYOUTS = [{}, {"order": ">"}, {"version": 7}, {"version": 7, "compression": "zlib"}]
COUNT = "select count(*) from event"
FIELDS = "select field(id, '') from event"
S = 10**9


def empty(**layout):
    t = TraceDat(**layout)
    t.names = {7: "app", 8: "my worker"}
    t.symbols = {"tracing_mark_write": MARK, "vfs_read": READ, "copy_page": COPY, "schedule": SCHEDULE,
                 "_etext": 0xc0005000}
    return t


def busy(**layout):
    t = empty(**layout)
    t.switch(S, 0, 0, 0, 7)
    t.event(S + 10, 0, 7, "task_newtask", 8, "my worker", 0x3d0f00)
    t.switch(S + 20, 1, 0, 0, 8)
    t.discarded(S + 25, 1)
    t.event(S + 30, 1, 8, "print", MARK + 4, "B|7|" + "draw " * 24 + "it\n")
    t.event(S + 40, 1, 8, "print", MARK + 4, "C|7|depth|3\n")
    t.event(S + 50, 1, 8, "print", MARK + 4, "E|7\n")
    t.event(S + 60, 1, 8, "sys_enter", 0, [3, 0, 0, 0, 0, 0])
    t.switch(S + 70, 1, 8, 2, 0)
    t.event(S + 80, 0, 7, "cpu_frequency", 800000, 1)
    t.event(S + 90, 0, 7, "clock_set_rate", "bus", 5 * S, 0)
    t.event(S + 95, 0, 7, "thermal_temperature", "gpu", 0, -4000)
    t.event(3 * S, 0, 7, "sched_waking", "my worker", 8, 120, 1)
    t.event(3 * S + 5, 0, 7, "sched_blocked_reason", 8, COPY + 8, 1)
    t.switch(3 * S + 10, 1, 0, 0, 8, is_absolute=True)
    t.event(3 * S + 20, 1, 8, "sys_exit", 0, -4)
    t.event(3 * S + 30, 1, 8, "sched_process_exit", "my worker", 8, 120)
    t.switch(3 * S + 40, 1, 8, 16, 0)
    t.event(3 * S + 50, 0, 7, "tracing_mark_write", ord("B"), 7, "flip", 0)
    t.event(3 * S + 60, 0, 7, "tracing_mark_write", ord("E"), 7, "", 0)
    t.event(3 * S + 70, 0, 7, "loads", -2, t.pack("III", 1, 2, 70000), [3, 4])
    t.switch(3 * S + 80, 0, 7, 1, 0)
    return t


def fields(path, name):
    return [json.loads(text) for text, in query(path, f"{FIELDS} where name = '{name}'")]


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_every_layout_gives_the_same(save, layout):
    path = save(busy(**layout))
    assert query(path, "select format, format_version, pointer_size, cpu_count, event_count, start_ts, end_ts "
                       "from source") == [
        ("trace-dat", layout.get("version", 6), layout.get("long", 8), 2, 21, S, 3 * S + 80)]
    assert query(path, "select ts, dur, cpu, name, end_state from sched join thread using (utid) where tid > 0 "
                       "order by ts") == [
        (S, 2 * S + 80, 0, "app", "S"), (S + 20, 50, 1, "my worker", "D"), (3 * S + 10, 30, 1, "my worker", "X")]
    assert query(path, "select ts, dur, wait_reason from thread_state where state = 'D'") == [
        (S + 70, 2 * S - 70, "copy_page")]
    assert query(path, "select ts, dur, name from slice") == [
        (S + 30, 20, "draw " * 24 + "it"), (S + 60, 2 * S - 40, "sys_0"), (3 * S + 50, 10, "flip")]
    assert query(path, "select ts, name, value from counter join counter_track t on t.id = track_id") == [
        (S + 40, "depth", 3), (S + 80, "CPU 1 frequency (kHz)", 800000), (S + 90, "bus frequency (Hz)", 5 * S),
        (S + 95, "gpu temperature (millidegrees Celsius)", -4000)]
    assert query(path, "select tid, pid from thread join process using (upid) where tid > 0 order by 1") == [
        (7, 7), (8, 7)]
    assert fields(path, "loads") == [{"small": -2, "each": [1, 2, 70000], "pair": [3, 4]}]
    assert fields(path, "sys_exit") == [{"id": 0, "ret": -4}]
    assert health(path) == {}


def printed(save, path):
    return save(subprocess.run(["trace-cmd", "report", "-t", "-i", path], capture_output=True, check=True,
                               timeout=60).stdout, "printed")


SAME_AS_TEXT = ["select ts, dur, cpu, tid, end_state from sched left join thread using (utid)",
                "select tid, t.name, t.start_ts, t.end_ts, pid from thread t join process using (upid)",
                "select ts, dur, tid, state, wait_reason from thread_state join thread using (utid)",
                "select ts, dur, name, depth from slice where name != 'flip'",  # trace-cmd cannot print its `%c`
                "select ts, name, value from counter join counter_track t on t.id = track_id",
                "select ts, cpu, e.name, tid from event e join thread using (utid)"]


@needs_trace_cmd
@pytest.mark.parametrize("layout", LAYOUTS[:-1], ids=str)  # Debian's trace-cmd has no zlib
def test_the_rows_are_those_of_the_text_that_trace_cmd_prints(save, layout):
    path = save(busy(**layout))
    text = printed(save, path)
    for sql in SAME_AS_TEXT:
        assert query(path, sql) == query(text, sql) != []


@needs_trace_cmd
@pytest.mark.parametrize("sample", corpus("formats/*.dat.gz"))
@pytest.mark.parametrize("compression", [None, "none", "zstd"])
def test_a_real_file_and_its_conversions_have_the_rows_of_its_text(save, tmp_path, sample, compression):
    path = save(gzip.decompress(sample.read_bytes()))
    text = printed(save, path)
    if compression:
        subprocess.run(["trace-cmd", "convert", "-i", path, "-o", tmp_path / "new", "--file-version", "7",
                        "--compression", compression], capture_output=True, check=True, timeout=60)
        path = tmp_path / "new"
    for sql in [*SAME_AS_TEXT, "select field(id, 'text'), field(id, 'cpu') from event where name = 'bprint'"]:
        assert query(path, sql, "--limit", "all") == query(text, sql, "--limit", "all")


@pytest.mark.parametrize("states, bits, state", [
    (trace_dat.STATES_3_10, 64, "X"), (trace_dat.STATES_3_10, 130, "D"), (trace_dat.STATES_3_10, 512, "S"),
    (trace_dat.STATES_3_10, 1024, "R"), (trace_dat.STATES_4_9, 1026, "S"), (trace_dat.STATES_4_9, 4096, "R"),
    (trace_dat.STATES_6_1, 64, "S"), (trace_dat.STATES_6_1, 128, "S"), (trace_dat.STATES_6_1, 256, "R"),
    (trace_dat.STATES_6_1, 32, "X"), (trace_dat.STATES_6_1, 4, "T")])
def test_the_format_says_what_the_bits_of_a_state_mean(save, states, bits, state):
    t = empty(states=states)
    t.switch(10, 0, 0, 0, 7)
    t.switch(20, 0, 7, bits, 0)
    assert value(save(t), "select end_state from sched where ts = 10") == state


@pytest.mark.parametrize("preempted, written, state", [
    ("0x1000", 1, "S"), ("0x1000", 2, "D"), ("0x1000", 3, "T"), ("0x1000", 6, "X"), ("0x1000", 8, "S"),
    ("0x1000", 4096, "R"), ("0x100", 8, "T")])
def test_linux_4_14_writes_the_number_of_a_states_bit(save, preempted, written, state):
    t = empty(preempted=preempted)
    t.switch(10, 0, 0, 0, 7)
    t.switch(20, 0, 7, written, 0)
    assert value(save(t), "select end_state from sched where ts = 10") == state


def test_a_wake_up_in_an_interrupt_has_no_waker(save):
    t = empty()
    for ts, flags in (100, 0), (200, 8):
        t.switch(ts, 0, 8, 1, 7)
        t.event(ts + 10, 0, 7, "sched_waking", "my worker", 8, 120, 0, flags=flags)
        t.switch(ts + 20, 0, 7, 0, 8)
    assert query(save(t), "select ts, (select tid from thread where utid = waker_utid) from thread_state "
                          "where ts in (110, 210)") == [(110, 7), (210, None)]


def messages(**layout):
    t = empty(**layout)
    t.printk = {0x100: r"n=%d big=%llu name=%s hex=<%#06lx> pad=[%-4u|%5.2s|%*d] 100%%\n", 0x200: r"at=%pS in=%ps\n",
                0x300: r'plain \"text\"\n', 0x400: "C|7|%s|%d", 0x500: "c=%c h=%hd ip=%pI4 n=%d"}
    t.event(10, 0, 7, "bprint", READ + 4, 0x100, t.pack("iQ", -5, 1 << 40) + b"ab\0\0" + t.pack("LI", 0xab, 7)
            + b"xyz\0" + t.pack("ii", 3, 9))
    t.event(20, 0, 7, "bprint", READ + 4, 0x200, t.pack("LL", COPY + 0x18, SCHEDULE + 1))
    t.event(30, 0, 7, "bputs", COPY, 0x300)
    t.event(40, 0, 7, "bprint", READ, 0x400, b"load\0\0\0\0" + t.pack("i", 12))
    return t


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_trace_printk_is_formatted(save, layout):
    t = messages(**layout)
    t.event(50, 0, 7, "bprint", READ, 0x500, b"x\0" + t.pack("h", -3) + b"1.2.3.4\0" + t.pack("i", 6))
    t.event(60, 0, 7, "bprint", READ, 0x500, b"y\0" + t.pack("h", 1))
    t.event(70, 0, 7, "bprint", 0x10, 0x600, b"")
    path = save(t)
    assert [json.loads(text) for text, in query(path, FIELDS)] == [
        {"text": "vfs_read:", "n": -5, "big": 1 << 40, "name": "ab", "hex": "<0x00ab>", "pad": "[7   |   xy|  9] 100%"},
        {"text": "vfs_read:", "at": "copy_page+0x18", "in": "schedule"}, {"text": 'copy_page: plain "text"'},
        {"text": "vfs_read: C|7|load|12"}, {"text": "vfs_read:", "c": "x", "h": -3, "ip": "1.2.3.4", "n": 6},
        {"text": "vfs_read:", "c": "y", "h": 1, "ip": ""}, {"text": "0x10: (the file lacks the format at 0x600)"}]
    assert query(path, "select ts, value from counter") == [(40, 12)]


@needs_trace_cmd
def test_trace_printk_reads_as_trace_cmd_prints_it(save):
    t = messages()
    t.printk[0x100] = t.printk[0x100].replace("%-4u", "%4u")  # trace-cmd takes no argument for the former
    t.printk[0x300] = "plain text"  # and leaves the escapes of trace_puts() as they are
    path = save(t)
    assert query(path, FIELDS) == query(printed(save, path), FIELDS)


def graph(**layout):
    t = empty(**layout)
    t.event(1000, 0, 7, "funcgraph_entry", READ, 0)
    t.event(2000, 0, 7, "funcgraph_entry", COPY, 1)
    t.event(2600, 0, 7, "funcgraph_exit", COPY, 1, 0, 2010, 2510)
    t.event(3000, 0, 7, "funcgraph_entry", SCHEDULE, 1)
    t.event(8000, 1, 7, "funcgraph_exit", SCHEDULE, 1, 0, 3010, 7910)
    t.event(9000, 1, 7, "funcgraph_exit", READ, 0, 0, 1010, 8910)
    return t


CALLS = [(1000, 7900, "vfs_read", 0), (2000, 500, "copy_page", 1), (3000, 4900, "schedule", 1)]


@pytest.mark.parametrize("layout", LAYOUTS[:4], ids=str)
def test_a_function_graph_gives_slices(save, layout):
    assert query(save(graph(**layout)), "select ts, dur, name, depth from slice") == CALLS


@needs_trace_cmd
def test_trace_cmd_prints_the_same_function_graph(save):
    assert query(printed(save, save(graph())), "select ts, dur, name, depth from slice") == CALLS


def stacks(**layout):
    t = empty(**layout)
    t.event(10, 0, 7, "function", COPY, READ + 20)
    t.switch(20, 0, 7, 2, 0)
    t.event(25, 1, 8, "cpu_frequency", 1, 1)
    t.event(30, 0, 7, "kernel_stack", 4, [SCHEDULE + 8, COPY + 8, 0x10, 256 ** t.long - 1])
    return t


@pytest.mark.parametrize("layout", LAYOUTS[:4], ids=str)
def test_a_kernel_stack_is_named_and_given_to_the_event_before_it(save, layout):
    assert query(save(stacks(**layout)), """select name, a.function, b.function, c.function from event
        left join stack a on a.id = stack_id left join stack b on b.id = a.parent_id
        left join stack c on c.id = b.parent_id""") == [
        ("function", "copy_page", "vfs_read", None), ("sched_switch", "schedule", "copy_page", "0x10"),
        ("cpu_frequency", None, None, None), ("kernel_stack", "schedule", "copy_page", "0x10")]


@pytest.mark.parametrize("layout", CUT_LAYOUTS, ids=str)
@pytest.mark.parametrize("option, clock, ts, wall_ts", [
    (None, "local", 3000, None), ((OFFSET, "-500"), "local", 2500, None),
    ((DATE, "0x5af3107a4000"), "local", 10**17 + 3000, 10**17 + 3000), ((TICK_RATE, (5, 2, 0)), "x86-tsc", 3750, None)])
def test_options_move_and_scale_times(save, layout, option, clock, ts, wall_ts):
    t = empty(**layout)
    t.clock = clock
    if option:
        t.options.append(option if isinstance(option[1], str) else (option[0], t.pack("IIQ", *option[1])))
    t.event(3000, 0, 7, "cpu_frequency", 1, 0)
    path = save(t)
    assert query(path, "select ts, wall_start_ts from event, source") == [(ts, wall_ts)] and health(path) == {}
    if shutil.which("trace-cmd") and t.compression == "none":
        assert value(printed(save, path), "select ts from event") == ts


@pytest.mark.parametrize("layout", CUT_LAYOUTS, ids=str)
def test_a_clock_that_is_not_time_is_told(save, layout):
    t = busy(**layout)
    t.clock = "x86-tsc"
    assert health(save(t)) == {"unknown_clock_rate": 1}


@pytest.mark.parametrize("order", "<>")
def test_an_absolute_stamp_keeps_the_top_bits_of_a_wall_clock(save, order):
    t, start = empty(order=order), 17 * 10**17
    for ts in start, start + 5 * S:
        t.event(ts, 0, 7, "cpu_frequency", 1, 0, is_absolute=True)
    assert query(save(t), "select ts from event") == [(start,), (start + 5 * S,)]


def test_uname_gives_the_machine_and_gpuvis_the_processes(save):
    t = empty()
    t.options = [(UNAME, "Linux box 6.1.0 aarch64"), (trace_dat.CORE_COUNT, "7 7\n8 7\n")]
    t.event(10, 1, 8, "cpu_frequency", 1, 0)
    assert query(save(t), "select arch, cpu_count, description, pid from source, thread join process using (upid) "
                          "where tid = 8") == [("arm64", 2, "Linux box 6.1.0 aarch64", 7)]


def lossy(**layout):
    t = empty(**layout)
    for ts, cpu, lost in (100, 0, 50), (200, 1, 0), (300, 0, 7), (400, 1, None):
        t.new_page(ts, cpu, lost)
        t.event(ts, cpu, 7, "cpu_frequency", 1, cpu)
    return t


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_losses_come_from_pages_and_from_the_kernels_counts(save, layout):
    t = lossy(**layout)
    assert query(save(t), "select ts, dur, count from loss") == [(100, 200, 7), (200, 200, 1)]
    assert health(save(t)) == {"lost_before_start": 50, "events_lost": 8}
    t.options = [(CORE_STATS, "CPU: 0\noverrun: 57\ncommit overrun: 0\ndropped events: 0\n"),
                 (CORE_STATS, "CPU: 1\noverrun: 20\ncommit overrun: 1\ndropped events: 300\n")]
    assert health(save(t)) == {"lost_before_start": 50, "events_lost": 7 + 20 + 1 + 300}


def instances(**layout):
    t = empty(**layout)
    for instance, late in ("", 0), ("mine", 1):
        t.switch(10 + late, 0, 0, 0, 7, instance=instance)
        for ts, marker in [(20, "B|7|work"), (30, "E|7")] * late:
            t.event(ts, 0, 7, "print", MARK, marker, instance=instance)
        t.switch(50 + late, 0, 7, 1, 0, instance=instance)
    return t


@pytest.mark.parametrize("layout", CUT_LAYOUTS, ids=str)
def test_instances_are_merged_and_a_switch_that_two_have_counts_once(save, layout):
    path = save(instances(**layout))
    assert query(path, "select ts, labels ->> 'instance' from event") == [
        (10, None), (11, "mine"), (20, "mine"), (30, "mine"), (50, None), (51, "mine")]
    assert query(path, "select ts, dur from sched join thread using (utid) where tid = 7") == [(10, 40)]
    assert query(path, "select ts, dur, name from slice") == [(20, 10, "work")] and health(path) == {}


def latency(**layout):
    t = empty(**layout)
    t.latency = LATENCY
    return t


@pytest.mark.parametrize("layout", CUT_LAYOUTS, ids=str)
def test_a_latency_tracers_text_is_read(save, layout):
    path = save(latency(**layout))
    assert query(path, "select ts, dur from sched join thread using (utid) where tid = 8") == [(25000, 1015000)]
    assert value(path, COUNT) == 4 and health(path) == {}


def three_cores(**layout):
    """Cores 0, 2 and 3 each have four pages, with one stay of a thread in each."""
    t = empty(cores=4, page=256, **layout)
    for cpu in range(4):
        t.options.append((CORE_STATS, f"CPU: {cpu}\nentries: 0\nread events: {0 if cpu == 1 else 8}\n"))
        for ts in range(1000, 5000, 1000) if cpu != 1 else []:
            t.new_page(ts, cpu)
            t.switch(ts, cpu, 0, 0, 10 + cpu)
            t.switch(ts + 500, cpu, 10 + cpu, 1, 0)
    return t


BY_CORE = "select cpu, count(*) from event group by 1"


@pytest.mark.parametrize("layout", CUT_LAYOUTS, ids=str)
def test_a_cut_keeps_the_cores_before_it(save, layout):
    t = three_cores(**layout)
    whole = bytes(t)
    kept = t.chunks(t.pages(t.buffers[""][2]))
    if t.compression == "none":
        size = 2 * t.page + 100  # into the second switch of the third page
    else:
        size = 4 + len(t.piece(t.pages(t.buffers[""][2][:2]))) + 3
    path = save(whole[:whole.index(kept) + size])
    assert query(path, BY_CORE) == [(0, 8), (2, 5 if t.compression == "none" else 4)]
    assert health(path) == {"truncated": 1, "cores_cut": 2}
    assert value(path, "select max(dur) from sched join thread using (utid) where tid = 12") == 500


@pytest.mark.parametrize("compression", ["none", "zstd"])
def test_buffers_are_found_without_the_list_at_the_end(save, compression):
    path = save(bytes(three_cores(version=7, compression=compression))[:-20])
    assert query(path, BY_CORE) == [(0, 8), (2, 8), (3, 8)] and health(path) == {"truncated": 1}


@pytest.mark.parametrize("layout", CUT_LAYOUTS, ids=str)
def test_a_damaged_page_or_chunk_costs_only_itself(save, layout):
    t = three_cores(**layout)
    whole = bytearray(bytes(t))
    start = whole.index(t.chunks(t.pages(t.buffers[""][2])))
    at = start + (8 if t.compression == "none" else 12)
    whole[at:at + 8] = b"\x3f" * 8
    path = save(whole)
    assert query(path, BY_CORE) == [(0, 8), (2, 6 if t.compression == "none" else 4), (3, 8)]
    assert health(path) == {"damaged": 1}


@pytest.mark.parametrize("order", "<>")
def test_a_record_with_no_format_is_counted(save, order):
    t = empty(order=order)
    t.entry(10, 0, 2, t.pack("HHi", 0x2c01, 0, 7))  # the id of a format, with its bytes swapped
    t.event(20, 0, 7, "cpu_frequency", 1, 0)
    path = save(t)
    assert value(path, COUNT) == 1 and health(path) == {"dropped_record": 1}


def test_cores_that_claim_the_same_pages_are_not_read_again_and_again(save):
    t = empty(cores=200)
    for ts in range(50):
        t.new_page(ts, 0)
        t.event(ts, 0, 7, "cpu_frequency", 1, 0)
    whole = bytearray(bytes(t))
    table = whole.index(b"flyrecord") + 10
    whole[table:table + 16 * 200] = whole[table:table + 16] * 200
    path = save(whole)
    assert value(path, COUNT) == 50 and health(path) == {"damaged": 199}


@pytest.mark.parametrize("content, cause", [
    (bytes(empty()), "holds no events"), (bytes(empty(version=7)), "holds no events"),
    (bytes(busy())[:3000], "cut short"), (bytes(busy(version=7))[:3000], "cut short"), (bytes(busy())[:13], "header"),
    (bytes(busy(version=8)), "version other than 6 and 7"),
    (bytes(busy(version=7)).replace(b"none", b"lzma", 1), "neither zstd nor zlib")], ids=range(7))
def test_a_file_with_nothing_to_read_is_refused(save, content, cause):
    assert cause in refusal("info", save(content), status=3)


def test_a_saved_file_keeps_the_messages(save, tmp_path):
    run("export", save(gzip.compress(bytes(messages(order=">")))), "-o", tmp_path / "saved.weft")
    assert value(tmp_path / "saved.weft", "select field(id, 'name') from event where ts = 10") == "ab"


def seeds():
    return [bytes(make(page=256, **layout)) for make in (busy, messages, graph, stacks, lossy, instances, latency)
            for layout in ({}, {"version": 7, "order": ">", "long": 4})] + [
        bytes(three_cores(version=7, compression=compression)) for compression in ("zlib", "zstd")]
