"""The ETL reader, on files built from the layouts."""
import random
import struct
import uuid

import pytest

import windows_lz
from archives import zipped
from etl import BUFFER_BYTES, CLR, HARVESTER, START_FILETIME, TERMINATED, Etl, end_at, machine, wide
from harness import health, pick, prose, query, refusal, tables, value

GUID = "11111111-2222-3333-4444-555555555555"
KERNEL = 0xFFFFF80000000000
STACKS = "select ts, stack_text(stack_id) from sample"


def fields(path, *words):
    return [(event["provider"], event["name"], event["fields"]) for event in tables("events", path, *words)["events"]]


def numbered(count=600, **more):
    t = machine(**more)
    rng = random.Random(1)
    for i in range(count):
        t.event(10 + i, GUID, 1, struct.pack("<I", i) + rng.randbytes(i % 5) + bytes(i % 7 * 60), cpu=i % 2, pid=100)
    return t


def numbers(path):
    return [ts - 10 for ts, in query(path, f"select ts from event where provider_guid = '{GUID}'")]


@pytest.mark.parametrize("pointer", [4, 8])
@pytest.mark.parametrize("clock, hz, zero", [(1, 2_500_000, 7), (2, 10**7, START_FILETIME), (3, 2 * 10**9, 10**15)])
def test_each_clock_at_each_pointer_size(save, pointer, clock, hz, zero):
    t = machine(pointer=pointer, clock=clock, hz=hz, zero=zero)
    t.image(0, 100, 0x1000, 0x100, "a.dll")
    t.sample(hz, 1, 0x1008)
    t.stack(hz + 1, hz, 1, [0x1008, 0x1020])
    t.hard_fault(hz, 3 * hz, 1)
    assert query(save(t), "select s.ts - start_ts, stack_text(s.stack_id), f.dur, wall_start_ts, pointer_size "
                          "from sample s, page_fault f, source") == [
        (10**9, "a.dll+0x8 < a.dll+0x20", 2 * 10**9, 1714557600 * 10**9, pointer)]


@pytest.mark.parametrize("kind", windows_lz.BY_KIND)
def test_compressed_buffers_hold_the_same(save, kind):
    t = numbered()
    plain = fields(save(t), "--provider", GUID)
    t.compression, t.compress = kind, windows_lz.BY_KIND[kind]
    assert len(bytes(t)) < 60_000
    assert fields(save(t), "--provider", GUID, "--strict") == plain and len(plain) == 600


def test_buffers_in_any_order_come_out_in_time_order(save):
    t = numbered()
    buffers = list(t.buffers())
    random.Random(2).shuffle(buffers)
    assert numbers(save(t.header(1 + len(buffers)) + b"".join(buffers))) == list(range(600))


@pytest.mark.parametrize("compress", [None, windows_lz.xpress])
@pytest.mark.parametrize("offset, junk", [(0, b"\xee" * 60), (72, b"\xff\xff\xff\xfe" + b"\xee" * 20)])
def test_a_damaged_buffer_costs_only_itself(save, compress, offset, junk):
    t = numbered()
    t.compress = compress
    buffers = list(t.buffers())
    lost = numbers(save(t.header(2) + buffers[3]))
    buffers[3] = buffers[3][:offset] + junk + buffers[3][offset + len(junk):]
    path = save(t.header(1 + len(buffers)) + b"".join(buffers))
    assert numbers(path) == [i for i in range(600) if i not in lost]
    assert health(path) == {"damaged": 1}


def test_a_cut_file_keeps_every_whole_record(save):
    whole = bytes(numbered())
    at_edge, inside = numbers(save(whole[:3 * BUFFER_BYTES])), numbers(save(whole[:3 * BUFFER_BYTES + 4000]))
    assert 0 < len(at_edge) < len(inside) < 600
    assert health(save(whole[:3 * BUFFER_BYTES])) == health(save(whole[:3 * BUFFER_BYTES + 4000])) == {"truncated": 1}
    assert health(save(whole + bytes(3 * BUFFER_BYTES))) == {}
    assert "ends inside its ETL header" in refusal("info", save(whole[:200]), status=3)


def test_lost_events_and_buffers_are_counted(save):
    t = Etl()
    t.events_lost, t.buffers_lost = 3, 2
    assert health(save(t)) == {"events_lost": 3, "buffers_lost": 2}


def test_one_absurd_time_does_not_drag_the_rest(save):
    t = Etl()
    for place, ts in enumerate([10, 2**50, 30]):
        t.add(place, 0, t.kernel_record(ts, 0, 8, b""))
    path = save(t)
    assert query(path, "select ts from event where opcode = 8") == [(10,), (10,), (30,)]
    assert health(path) == {"time_clamped": 1}


def test_reused_ids_are_new_processes_and_threads(save):
    t = Etl()
    t.process(0, 4, "System")
    t.sample(5, 7, 1)  # before anything says whose thread this is
    t.process(10, 50, "first.exe", threads=[7])
    t.process(20, 50, "first.exe", opcode=2, threads=[7])
    t.process(30, 50, "second.exe", opcode=1, parent=4)
    t.thread(31, 50, 7, opcode=1, name="wörker")
    t.sample(40, 7, 1)
    t.kernel(41, 5, 72, struct.pack("<II", 4, 8) + wide("late"))
    path = save(t)
    assert query(path, "select s.ts, p.name, t.name, cmdline, parent_upid from sample s join thread t using (utid) "
                       "join process p using (upid)") == [
        (5, "first.exe", None, "first.exe /x", None), (40, "second.exe", "wörker", "second.exe /x", 0)]
    assert value(path, "select name from thread where tid = 8") == "late"
    assert fields(path, "--name", "Process/Start")[0][2]["UserSID"] == "S-1-5-18"


def test_info_gives_cpu_time_and_modules(save):
    t = machine()
    t.classic(0, "9b79ee91-b5fd-41c0-a243-4248e266e9d0", 35, wide("\\Device\\Disk1\\") + wide("C:\\"))
    t.image(0, 100, 0x1000, 0x100, "\\Device\\Disk1\\a.dll")
    t.image(9, 100, 0x1000, 0x100, "\\Device\\Disk1\\a.dll")
    t.kernel(1, 15, 73, struct.pack("<III", 0, 1250, 0))
    for ts in 2, 3, 4:
        t.sample(ts, 1, 0x1008)
    found = tables("info", save(t))
    assert pick(found["processes"], "process cpu_dur modules")[:2] == [("app.exe", 375_000, 1), ("other.exe", 0, None)]
    assert pick(found["modules"], "process path size") == [("app.exe", "C:\\a.dll", 0x100)]
    t.switch(10, 0, 0, 9)
    t.switch(50, 0, 9, 0)
    assert pick(tables("info", save(t))["processes"], "process cpu_dur")[0] == ("other.exe", 40)


def test_stacks_are_joined_from_parts_and_reused_keys(save):
    t = machine()
    t.image(0, 0, KERNEL, 0x1000, "nt.sys")
    t.image(0, 100, 0x1000, 0x100, "a.dll")
    for ts in 10, 20, 40, 60, 70:
        t.sample(ts, 1, KERNEL + ts)
    t.stack(11, 10, 1, [KERNEL + 1])  # takes the user part that comes next
    t.stack(21, 20, 1, [77], opcode=37)
    t.stack(25, 20, 1, [0x1002], cpu=1)
    t.kernel(30, 24, 35, t.pack("PP", 77, KERNEL + 2))
    t.stack(41, 40, 1, [77], opcode=38)
    t.kernel(50, 24, 36, t.pack("PPP", 77, 0x1003, 0x1004))
    t.stack(61, 60, 1, [88], opcode=38)  # never defined
    path = save(t)
    assert query(path, STACKS) == [(10, "nt.sys+0x1 < a.dll+0x2"), (20, "nt.sys+0x2 < a.dll+0x2"),
                                   (40, "a.dll+0x3 < a.dll+0x4"), (60, "nt.sys+0x3c"), (70, "nt.sys+0x46")]
    assert health(path) == {"undefined_stack_key": 1}


def test_idle_samples_at_one_time_keep_their_own_stacks_and_stay_out_of_the_profile(save):
    t = machine()
    for cpu in 0, 1:
        t.sample(10, 0, 5, cpu)
        t.stack(11, 10, 0, [KERNEL + cpu], cpu=cpu)
    t.sample(20, 1, 5)
    path = save(t)
    assert query(path, "select kind, stack_text(stack_id) from sample") == [
        ("idle", hex(KERNEL)), ("idle", hex(KERNEL + 1)), ("cpu", "0x5")]
    assert pick(tables("top", path)["summary"], "total measures") == [(1, "CPU time")]


def test_the_files_of_a_recording_share_processes_and_names(save):
    kernel, user = machine(), Etl()
    kernel.sample(50, 1, 0x7008)
    method = struct.pack("<QQQIII", 0, 0, 0x7000, 0x100, 0, 8) + wide("N.T") + wide("M") + wide("void  ()")
    user.event(20, CLR, 143, method, pid=100)
    for pid, tid in (100, 1), (200, 9):
        user.event(60, CLR, 80, wide(f"E{pid}") + wide("") + bytes(16), version=1, pid=pid, tid=tid)
    user.event(61, CLR, 82, struct.pack("<IIQ", 0, 1, 0x7010), pid=100, cpu=1)
    path = save(zipped(a=bytes(user), b=bytes(kernel)))
    assert query(path, STACKS) == [(50, "N.T.M()")]
    assert query(path, "select type, p.name, stack_text(stack_id) from exception join thread using (utid) "
                       "join process p using (upid)") == [("E100", "app.exe", "N.T.M()"), ("E200", "other.exe", None)]


def test_compact_switches(save):
    t = machine(build=9200)
    tids = struct.pack("<16I", 1, 2, *[0] * 14) + bytes(16)
    first = struct.pack("<H", 10 << 2) + struct.pack("<I", 2 | 0 << 2 | 6 << 9 | 20 << 15)
    second = struct.pack("<II", 3 | 5 << 2, 1 | (39 + 1) << 4) + struct.pack("<I", 1 | 7 << 2)
    t.kernel(200, 5, 37, struct.pack("<Q", 100) + tids + first, cpu=1)
    t.kernel(300, 5, 37, struct.pack("<Q", 140) + tids + second, cpu=1)
    path = save(t)
    assert query(path, "select ts, dur, tid, end_state from sched left join thread using (utid)") == [
        (110, 20, 1, "S"), (130, 15, 2, "R"), (145, 7, 0, "R"), (152, None, None, None)]
    assert value(path, "select wait_reason from thread_state where ts = 130 and state = 'S'") == "UserRequest"


def test_counters_on_switches_are_the_thread_s_own(save):
    t = machine()
    t.kernel(0, 15, 48, struct.pack("<I", 2) + wide("TotalCycles") + wide("InstructionRetired"))
    t.switch(10, 0, 0, 1, counters=[1000, 500])
    t.switch(30, 0, 1, 2, counters=[1400, 1300])
    t.switch(40, 0, 2, 0, TERMINATED, counters=[1500, 1350])
    t.kernel(5, 15, 73, struct.pack("<III", 19, 65536, 0) + wide("LLCMisses"), version=3)
    t.kernel(35, 15, 47, t.pack("PIHH", 5, 2, 19, 0))
    path = save(t)
    assert pick(tables("cores", path)["thread_metrics"], "tid cycles ipc") == [(1, 400, 2), (2, 100, 0.5)]
    assert query(path, "select kind from sample") == [("l3_misses",)]


def test_interrupts_are_slices_of_their_core(save):
    t = machine()
    t.image(0, 0, KERNEL, 0x1000, "ndis.sys")
    t.switch(1, 1, 0, 1)
    t.kernel(25, 15, 67, t.pack("QPBBH", 20, KERNEL + 0x2000, 0, 0, 0), cpu=1)
    t.kernel(40, 15, 68, t.pack("QP", 10, KERNEL + 8), cpu=1)
    path = save(t)
    assert query(path, "select s.name, category, dur, self_dur, cpu from slice s join track t on t.id = track_id") == [
        ("DPC ndis.sys", "dpc", 30, 25, 1), ("Interrupt", "interrupt", 5, 5, 1)]
    assert pick(tables("cores", path)["cores"], "interrupt_dur") == [(0,), (30,)]


def test_page_faults(save):
    t = machine()
    t.switch(5, 1, 0, 2)
    t.kernel(10, 2, 11, t.pack("PP", 0x9000, 0), cpu=1)
    t.kernel(11, 2, 10, t.pack("PP", 0x9000, 0), origin=(3, 100))
    t.kernel(29, 2, 14, t.pack("PP", 0x5000, 0), origin=(1, 100))
    t.hard_fault(20, 30, 1, key=6)
    t.file_name(99, 6, "big.dll")
    assert query(save(t), "select ts, dur, kind, tid, path from page_fault join thread using (utid) order by 1") == [
        (10, None, "demand_zero", 2, None), (11, None, "soft", 3, None), (20, 10, "hard", 1, "big.dll")]


@pytest.mark.parametrize("version", [2, 3])
def test_file_and_disk_operations(save, version):
    def ids(irp, *file):
        return t.pack(f"PP{len(file)}P", irp, 1, *file) if version == 2 else t.pack(f"P{len(file)}PI", irp, *file, 1)

    t = machine()
    t.kernel(10, 4, 64, ids(0xA, 0xF) + bytes(12) + wide("new.txt"), version=version)
    t.kernel(15, 4, 76, t.pack("PPI", 0xA, 2, 0))
    t.kernel(20, 4, 67, bytes(8) + ids(0xB, 0xF, 0x99) + struct.pack("<II", 4096, 0), version=version)
    t.kernel(50, 4, 76, t.pack("PPI", 0xB, 100, 0))
    t.kernel(55, 4, 66, ids(0xC, 0xF, 0x99), version=version)
    t.disk(25, 45, 2, 512, key=7)
    t.file_name(60, 7, "old.bin", opcode=35)
    t.disk(70, 80, 2, 1024, key=7, write=True)
    t.file_name(90, 7, "reused.bin")
    path = save(t)
    assert query(path, "select ts, dur, kind, bytes, path, tid from io join thread using (utid)") == [
        (10, 5, "file_create", None, "new.txt", 1), (20, 30, "file_read", 100, "new.txt", 1),
        (25, 20, "disk_read", 512, "old.bin", 2), (55, None, "file_close", None, "new.txt", 1),
        (70, 10, "disk_write", 1024, "reused.bin", 2)]
    assert "2 disk operations moved 1.54 kB and were under way for 30 ns" in prose("io", path)


def test_tracelogging_shapes(save):
    schema = (b"\x80\0Ev\0" b"n\0\x07" b"ok\0\x84\x03" b"text\0\x16" b"two\0\x26\2\0" b"blob\0\x6e\1\0x"
              b"list\0\xd8\2" b"k\0\x02" b"v\0\x8c\x80\0" b"who\0\x13")
    payload = (struct.pack("<iBH", -5, 1, 4) + "hé".encode("utf-16-le") + struct.pack("<HHH", 8, 9, 2) + b"\xab\xcd"
               + struct.pack("<H2sd2sd", 2, b"a", 0.5, b"b", 2) + b"\1\1\0\0\0\0\0\5\x12\0\0\0")
    t = Etl()
    t.event(1, GUID, 0, payload, items=[(12, b"\0\0Mine\0"), (11, struct.pack("<H", len(schema) + 2) + schema)])
    assert fields(save(t), "--name", "Ev") == [("Mine", "Ev", {
        "n": -5, "ok": True, "text": "hé", "two": [8, 9], "blob": "abcd",
        "list": [{"k": "a", "v": 0.5}, {"k": "b", "v": 2}], "who": "S-1-5-18"})]


def manifest(t, ts, pid, data):
    xml = (f'<instrumentationManifest><provider name="Mine"><event value="1" symbol="Sent" template="T"/>'
           f'<template tid="T">{data}</template></provider></instrumentationManifest>').encode()
    for number, chunk in enumerate([xml[:50], xml[50:]]):
        t.event(ts + number, GUID, 65534, struct.pack("<4BHH", 1, 1, 0, 0x5B, 2, number) + chunk, pid=pid, tid=pid)


def test_each_process_has_its_own_manifest_even_one_that_comes_last_and_in_chunks(save):
    t = Etl()
    for pid in 1, 2:
        t.event(5, GUID, 1, b"\2\1ab\7", pid=pid, tid=pid)
    t.event(6, GUID, 2, b"\xff", pid=1, tid=1)
    manifest(t, 10, 1, '<data name="a" inType="win:UInt8"/><data name="b" inType="win:UInt8"/>'
                       '<data name="x" inType="win:Binary" length="a"/><data name="y" inType="win:Int8" count="b"/>')
    manifest(t, 10, 2, '<struct name="s"><data name="n" inType="win:UInt16"/></struct>'
                       '<data name="t" inType="win:AnsiString" length="2"/>')
    assert fields(save(t), "--provider", "Mine", "--limit", 3) == [
        ("Mine", "Sent", {"a": 2, "b": 1, "x": "6162", "y": [7]}),
        ("Mine", "Sent", {"s": {"n": 258}, "t": "ab", "_bytes": "07"}), ("Mine", None, {"_bytes": "ff"})]


def test_a_kernel_payload_under_a_classic_header(save):
    t = Etl()
    t.classic(1, "3d6fa8d1-fe05-11d0-9dda-00c04fd7ba7c", 72, struct.pack("<II", 4, 8) + wide("named"), version=2)
    t.classic(2, str(uuid.UUID(int=5)), 9, b"\1\2")
    path = save(t)
    assert value(path, "select name from thread where tid = 8") == "named"
    assert query(path, "select opcode, field(id, '_bytes') from event where ts = 2") == [(9, "0102")]


def harvested():
    t = machine()
    for ts, tid, event_id, flag in [
            (100, 1, 1, None), (110, 1, 3, 0), (120, 2, 4, 0), (125, 2, 4, 0), (150, 2, 3, 0), (151, 1, 3, -1),
            (170, 2, 3, -1), (180, 1, 4, 0), (181, 3, 3, 0), (200, 1, 2, None), (300, 2, 4, 0)]:
        t.event(ts, HARVESTER, event_id, b"" if flag is None else struct.pack("<Qq", 0xA0, flag), tid, 100, version=1)
    return end_at(t, 400)


def test_harvester_locks_and_benchmark(save):
    path = save(harvested())
    found = tables("locks", path)
    assert pick(found["waits"], "ts dur tid owner_tid") == [(120, 30, 2, 1), (180, None, 1, 3), (300, None, 2, 3)]
    assert pick(found["holds"], "tid hold_dur") == [(1, 41), (2, 20), (3, None)]
    assert query(path, "select name, ts, dur from slice") == [("benchmark", 100, 100)]


def test_within_narrows_any_command_to_a_slice(save):
    path = save(harvested())
    assert pick(tables("locks", path, "--within", "benchmark")["processes"], "waits wait_share") == [(2, 0.3)]
    assert query(path, "select min(ts), max(ts) from event", "--within", "Benchmark") == [(100, 181)]
    assert "the trace has benchmark" in refusal("locks", path, "--within", "warmup", status=3)


def test_an_impossible_time_in_compact_switches_does_not_stretch_the_trace(save):
    t = machine(zero=10**15)
    t.kernel(20, 5, 37, struct.pack("<Q16I16x2I", 5, *[1] * 16, *[2 | 5 << 15] * 2))
    end_at(t, 1000)
    assert value(save(t), "select end_ts - start_ts from trace_bounds") == 1000
    assert health(save(t))["time_clamped"] == 2


def test_an_impossible_count_of_cores_is_not_believed(save):
    assert value(save(machine(cores=2**32 - 1)), "select cpu_count from source") is None
