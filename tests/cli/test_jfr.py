"""Flight recordings that are built here, with answers worked out by hand."""
import gzip
import json
import struct

import pytest

from harness import health, pick, prose, query, refusal, run, tables, value
from jfr import IDS, MS, START_NS, Chunk, counted, record, varint

HOT = "shop.Cart.total:12 shop.Main.main:3"
POST = "shop.Ledger.post:40 java.lang.Thread.run:1"
READ = "sun.nio.ch.SocketDispatcher.read0:0 java.net.Socket$SocketInputStream.read:9 shop.Prices.fetch:21"
JOIN = "java.lang.Object.wait:0 java.lang.Thread.join:5 shop.Main.main:8"
BEAT = "java.lang.Thread.sleep:0 shop.Heart.beat:7"
TAKE = "java.util.concurrent.locks.LockSupport.park:1 java.util.concurrent.ThreadPoolExecutor.getTask:2"


def everything():
    chunk = Chunk(hz=2 * 10**9)
    pooled = b"\2" + varint(chunk.constant("java.lang.String", "from the pool"))
    for at, text in enumerate([pooled, counted(b"\5", b"caf\xe9"),
                               b"\4\3" + b"".join(map(varint, [0xd83d, 0xde00, 33])),
                               counted(b"\3", b"a\xed\xa0\xbd\xed\xb8\x80"), b"\1", None]):
        chunk.add("Everything", 10 - at, 0, "main", HOT, flag=True, tiny=-2, letter=65, small=-3, count=-4,
                  most=2**64 - 1,
                  ratio=0.25, at={"x": 1, "y": 1.5}, path=[{"x": 2}, {"x": 3}], text=text, kind="[[Ljava/util/Map;",
                  timeout=30)
    return chunk.add("ThreadSleep", 20, 7, "main", BEAT)


def churning():
    """Each 100 ms it runs for 80 and is paused for 20, and allocates 50 MB."""
    chunk = Chunk()
    for number, at in enumerate(range(0, 1000, 100)):
        chunk.run(at, at + 80, "main", HOT).collect(number, at + 80, 20)
        chunk.add("ObjectAllocationInNewTLAB", at + 79, 0, "main", HOT, objectClass="[B", allocationSize=16,
                  tlabSize=5 * 10**7)
    return chunk


def with_decoys(chunk):
    for at in range(0, 1000, 100):
        chunk.add("ThreadSleep", at + 3, 97, "heartbeat", BEAT)
    return chunk.add("ThreadPark", 0, 1000, "idle", TAKE, parkedClass="java/util/concurrent/locks/Condition")


def contended():
    """One thread holds a monitor and runs, while three wait."""
    chunk = Chunk().add("JavaMonitorWait", 0, 1000, "main", JOIN).run(0, 1000, "a", "shop.Ledger.audit:50 " + POST)
    for thread in "bcd":
        chunk.add("JavaMonitorEnter", 0, 1000, thread, POST, monitorClass="shop/Ledger", previousOwner="a", address=64)
    return with_decoys(chunk)


def fetching(ms=45):
    chunk = Chunk()
    for at in range(0, 1000, 50):
        chunk.add("SocketRead", at, ms, "main", READ, host="", address="10.0.0.7", port=5432)
    return with_decoys(chunk)


def seeds():
    return [bytes(everything()), bytes(contended()),
            bytes(churning()) + bytes(Chunk(start_ms=1000).run(0, 50, "a", HOT)),
            bytes(fetching())]


def first_finding(path):
    [found] = query(path, "select cause, culprit, line, stake_dur / 1e6 from finding where rank = 1")
    return found


def test_every_kind_of_field_is_decoded_also_from_a_weft_file(save, tmp_path):
    path = save(bytes(everything()))
    run("export", path, "--to", "weft", "-o", tmp_path / "saved.weft")
    for trace in path, tmp_path / "saved.weft":
        assert query(trace, "select ts, field(id, 'text') from event where name = 'jdk.Everything'") == [
            (START_NS + at * MS, text) for at, text in enumerate([None, "", "a😀", "😀!", "café", "from the pool"], 5)]
        names = "eventThread flag tiny letter small count ratio at.y path[1].x kind timeout".split()
        assert query(trace,
                     f"select {', '.join(f'field(id, {name!r})' for name in names)}, stack_text(stack_id) from event "
                     "where name = 'jdk.Everything' limit 1") == [
            ("main", 1, -2, 65, -3, -4, 0.25, 1.5, 3, "java.util.Map[][]", 30 * MS, "shop.Cart.total < shop.Main.main")]
        assert value(trace, "select field(id, 'duration') from event where name = 'jdk.ThreadSleep'") == 7 * MS
    assert "most=18446744073709551615" in run("events", path).stdout


def test_the_process_and_its_threads(save):
    virtual = {"javaName": "", "javaThreadId": 40, "virtual": True}
    chunk = Chunk().run(0, 10, "main", HOT).run(0, 10, virtual, HOT)
    path = save(bytes(chunk.run(900, 910, {"javaName": "DestroyJavaVM", "osThreadId": 71, "javaThreadId": 9}, HOT)))
    assert query(path, "select pid, name, runtime, cmdline from process") == [
        (70, "Main", "Java 21.0.2", "java shop.Main --port 1")]
    assert query(path, "select tid, name, role from thread") == [(71, "main", "main"), (-40, "virtual", None)]
    assert query(path, "select arch, end_ts - start_ts, utc_offset from source") == [("x64", 1000 * MS, 3600_000 * MS)]
    assert health(path) == {"virtual_threads": 1}


def test_frames_have_lines_and_inlining_and_overloads_keep_their_parameters(save):
    path = save(bytes(Chunk().run(0, 30, "main",
                                  "!shop.Cart$Line.add(I[JLjava/util/List;)V:7 shop.Cart$$Lambda$1.run:0 "
                                  "shop.Cart$Line.add()V:9 shop.ToolsKt.main:2 ...")))
    assert query(path, "select function, module, file, line, inlined, own from stack") == [
        ("[truncated]", None, None, None, None, 0), ("shop.ToolsKt.main", "shop", "shop/Tools.kt", 2, 0, 1),
        ("shop.Cart$Line.add()", "shop", "shop/Cart.java", 9, 0, 1),
        ("shop.Cart$Line.add(int, long[], List)", "shop", "shop/Cart.java", 7, 1, 1)]
    assert query(path, "select kind, sum(sampled_dur) from sample") == [("cpu", 30 * MS)]
    assert health(path) == {"truncated_stacks": 3}


def test_threads_in_native_code_take_turns_at_being_sampled(save):
    chunk = Chunk().run(0, 200, "a", READ, "NativeMethodSample", 20).run(10, 210, "b", READ, "NativeMethodSample", 20)
    assert query(save(bytes(chunk)),
                 "select kind, count(*), sum(sampled_dur) from sample") == [("external", 20, 400 * MS)]


def test_async_profilers_samples_of_sleeping_threads_are_no_cpu_time(save):
    chunk = Chunk(period=None).add("ActiveSetting", 0, name="event", value="wall")
    for at in range(50, 1001, 50):
        chunk.add("ExecutionSample", at, 0, "main", HOT, state="STATE_RUNNABLE")
        chunk.add("ExecutionSample", at, 0, "pool", "libc.so.epoll_wait()L;:0 " + POST, state="STATE_SLEEPING")
    path = save(bytes(chunk))
    assert query(path, "select kind, sum(sampled_dur) from sample group by 1") == [("external", 1000 * MS),
                                                                                   ("managed", 1000 * MS)]
    assert query(path, "select module, own from stack where function = 'epoll_wait'") == [("libc.so", 0)]
    assert first_finding(path) == ("cpu", "shop.Cart.total", 12, 1000)


def test_collections_and_their_pauses(save):
    chunk = Chunk().collect(1, 100, 20).collect(3, 800, 50, "G1Full", "System.gc()")
    chunk.add("GCHeapSummary", 100, gcId=1, when="Before GC", heapUsed=900)
    chunk.add("GCHeapSummary", 120, gcId=1, when="After GC", heapUsed=200)
    chunk.add("GarbageCollection", 200, 300, gcId=2, name="G1Old", cause="G1 Evacuation Pause", sumOfPauses=5 * MS)
    path = save(bytes(chunk.add("GCPhasePause", 400, 3, gcId=2).add("GCPhasePause", 490, 2, gcId=2)))
    assert query(path, "select number, collector, generation, kind, dur / 1e6, pause_dur / 1e6, size_before, "
                       "size_after from gc") == [
        (1, "G1New", 0, "blocking", 20, 20, 900, 200), (2, "G1Old", 2, "background", 300, 5, None, None),
        (3, "G1Full", 2, "blocking", 50, 50, None, None)]
    found = tables("gc", path)
    assert pick(found["processes"], "mode pause_dur") == [("G1", 75 * MS)]
    assert pick(found["collections"], "generation kind") == [
        ("young", "stop-the-world"), ("old", "concurrent"), ("full", "stop-the-world")]


def test_the_first_sample_of_a_thread_from_before_the_recording_has_no_weight(save):
    chunk = Chunk().add("ThreadStart", 1, thread="new")
    for at, thread, weight in (9, "main", 100), (5, "main", 10**12), (7, "new", 30):
        chunk.add("ObjectAllocationSample", at, 0, thread, HOT, objectClass="java/lang/String", weight=weight)
    assert query(save(bytes(chunk)), "select kind, type, bytes from allocation") == [
        ("sampled", "java.lang.String", weight) for weight in (None, 30, 100)]


def test_each_kind_of_wait(save):
    chunk = Chunk().add("ThreadPark", 0, 10, "a", POST, parkedClass="java/util/concurrent/locks/ReentrantLock$FairSync",
                        address=8)
    chunk.add("ThreadPark", 10, 20, "a", POST, parkedClass="java/util/concurrent/FutureTask")
    chunk.add("ThreadPark", 30, 30, "a", POST, timeout=30 * MS).add("JavaMonitorWait", 60, 40, "a", POST,
                                                                    notifier="main")
    chunk.add("SocketRead", 100, 50, "a", READ, host="db", port=1).add("FileRead", 150, 60, "a", POST, path="/x",
                                                                       bytesRead=9)
    path = save(bytes(chunk.add("JavaMonitorEnter", 210, 70, "a", POST, monitorClass="[J", previousOwner="main")))
    assert query(path,
                 "select kind, dur / 1e6, object, (select name from thread where utid = blocker_utid) from wait") == [
        ("lock", 10, "java.util.concurrent.locks.ReentrantLock$FairSync", None), ("wait", 20, None, None),
        ("sleep", 30, None, None), ("wait", 40, None, "main"), ("wait", 50, "db:1", None), ("io", 60, "/x", None),
        ("lock", 70, "long[]", "main")]
    assert query(path, "select lock from contention") == [(8,), (None,)]
    assert query(path, "select kind, bytes, path from io") == [("file_read", 9, "/x")]


def test_an_error_counts_once_and_exceptions_that_were_left_out_are_noted(save):
    chunk = Chunk().add("ExceptionStatistics", 0, throwables=10).add("ExceptionStatistics", 900, throwables=514)
    for at in 1, 5:
        for kind, later in ("JavaExceptionThrow", 0), ("JavaErrorThrow", 1), ("JavaExceptionThrow", 1):
            chunk.add(kind, at + later, 0, "main", HOT, thrownClass="java/lang/AssertionError")
        chunk.add("JavaExceptionThrow", at + 2, 0, "main", HOT, thrownClass="shop/Refused", message="no")
    path = save(bytes(chunk))
    assert query(path, "select type, count(*) from exception group by 1") == [("java.lang.AssertionError", 2),
                                                                              ("shop.Refused", 2)]
    assert health(path) == {"throws_left_out": 500}


def test_compilations_hold_no_caller_up(save):
    path = save(bytes(Chunk().add("Compilation", 5, 300, "C2 CompilerThread0", method="shop.Cart.total(I)J",
                                  compileLevel=4, codeSize=64)))
    assert query(path,
                 "select method, tier, background, native_size from jit") == [("shop.Cart.total(int)", "C2", 1, 64)]
    assert value(path, "select count(*) from finding") == 0


def test_a_hot_method_is_named_beside_threads_that_idle(save):
    path = save(bytes(with_decoys(Chunk().add("ThreadSleep", 0, 1000, "main", "shop.Main.main:2").run(0, 900, "a",
                                                                                                      HOT))))
    assert first_finding(path) == ("cpu", "shop.Cart.total", 12, 900)


def test_a_lock_gets_the_share_of_the_threads_that_wait_for_it(save):
    path = save(bytes(contended()))
    assert first_finding(path) == ("lock", "shop.Ledger.post", 40, 750)
    assert ("3 waits on shop.Ledger, while its holder, a, runs shop.Ledger.audit (Ledger.java:50). "
            "Its threads together waited 3.00 s.") in prose("report", path)
    assert pick(tables("why", path)["causes"], "cause dur") == [("lock", 750 * MS), ("running", 250 * MS)]


def test_churn_takes_the_time_of_its_method_and_of_the_pauses(save):
    path = save(bytes(churning()))
    assert query(path, "select rule, culprit, stake_dur / 1e6 from finding") == [("allocation_churn", "shop.Cart.total",
                                                                                  1000)]
    assert "allocates about 500 MB, mostly byte[]" in prose("report", path)


def test_a_slow_socket_is_named_by_its_events_or_by_samples_alone(save):
    assert first_finding(save(bytes(fetching()))) == ("wait", "shop.Prices.fetch", 21, 900)
    assert "waits for a socket for 90.0% of the run (900 ms): 20 waits in Socket.read on 10.0.0.7:5432" in prose(
        "report", save(bytes(fetching())))
    sampled = with_decoys(Chunk().run(0, 1000, "main", READ, "NativeMethodSample"))
    assert first_finding(save(bytes(sampled))) == ("wait", "shop.Prices.fetch", 21, 1000)


def test_a_sleeper_counts_only_while_the_main_thread_waits_for_it(save):
    chunk = with_decoys(Chunk().add("JavaMonitorWait", 0, 651, "main", JOIN))
    for at in range(0, 650, 50):
        chunk.add("ThreadSleep", at, 50, "a", "shop.Retry.later:5")
    assert query(save(bytes(chunk)),
                 "select cause, culprit, stake_dur / 1e6 from finding") == [("sleep", "shop.Retry.later", 650)]


def test_time_that_nothing_tells_of_is_not_given_to_the_few_samples(save):
    path = save(bytes(with_decoys(Chunk().run(0, 1000, "main", HOT, step=200))))
    assert pick(tables("why", path)["causes"], "cause dur") == [("unknown", 950 * MS), ("running", 50 * MS)]
    assert "Java records only long waits" in prose("report", path)


def test_diff_and_the_gate_see_a_slower_peer(save, tmp_path):
    before, after = save(bytes(fetching(25)), "before.jfr"), save(bytes(fetching(45)), "after.jfr")
    assert prose("diff", before, after).startswith("socket_dur rose by 400 ms, from 500 ms to 900 ms")
    run("baseline", before, "--name", "shop", "-o", tmp_path / "baseline.json")
    run("check", before, "--baseline", tmp_path / "baseline.json")
    assert "most in shop.Prices.fetch" in run("check", after, "--baseline", tmp_path / "baseline.json", status=1).stdout


@pytest.mark.parametrize("ms, status", [(20, 0), (200, 1)])
def test_the_gate_lets_a_stray_sample_pass(save, tmp_path, ms, status):
    run("baseline", save(bytes(fetching()), "before.jfr"), "--name", "shop", "-o", tmp_path / "baseline.json")
    run("check", save(bytes(fetching().run(0, ms, "other", HOT)), "after.jfr"), "--baseline",
        tmp_path / "baseline.json", status=status)


def test_threads_that_had_the_same_id_of_the_systems_stay_apart(save):
    chunk = Chunk()
    for at, (name, tid, java_id) in enumerate([("first", 9, 20), ("second", 9, 21), ("main", 8, 1),
                                               ("DestroyJavaVM", 8, 22)]):
        chunk.add("ThreadSleep", at * 10, at + 1, {"javaName": name, "osThreadId": tid, "javaThreadId": java_id}, BEAT)
    assert query(save(bytes(chunk)), "select name, tid, sum(dur) from wait join thread using (utid) group by utid "
                                     "order by 3") == [("first", 9, MS), ("second", 9, 2 * MS), ("main", 8, 7 * MS)]


def test_a_collectors_workers_collect_during_a_pause(save):
    chunk = Chunk().add("GCPhasePause", 100, 20, "VM Thread", gcId=1).run(0, 500, "main", HOT)
    chunk.add("GarbageCollection", 100, 20, gcId=1, name="G1New", sumOfPauses=20 * MS)
    for at in 0, 500:
        chunk.add("Everything", at, 0, "GC Thread#0")
    found = pick(tables("runtime", save(bytes(chunk)))["threads"], "thread gc_dur paused_dur")
    assert {("GC Thread#0", 20 * MS, 0), ("main", 0, 20 * MS)} <= set(found)


def chunks():
    """The same ids mean other methods in each."""
    return [bytes(Chunk(start_ms=1100 * i).run(0, 100, "main", f"shop.Step{i}.run:1")) for i in range(3)]


def hottest(path):
    return query(path, "select stack_text(stack_id), count(*) from sample group by 1")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_each_chunk_has_its_own_constants(save, pack):
    path = save(pack(b"".join(chunks())))
    assert hottest(path) == [(f"shop.Step{i}.run", 10) for i in range(3)] and health(path) == {}


def test_the_files_of_a_repository_are_one_recording(tmp_path):
    for i, name in enumerate("cab"):
        (tmp_path / name).write_bytes(bytes(Chunk(start_ms=1000 * i).run(0, 100, "main", HOT)))
    assert query(tmp_path,
                 "select count(distinct utid), count(*), max(ts) - min(ts) from sample") == [(1, 30, 2090 * MS)]


def test_a_cut_chunk_keeps_its_events_and_the_constants_before_the_cut(save):
    first, second, _ = chunks()
    path = save(first + second[:-1])
    assert value(path, "select count(*) from sample where utid is not null") == 20 and "truncated" in health(path)
    assert hottest(save(first + second[:40])) == [("shop.Step0.run", 10)]
    assert "cut short before its metadata" in refusal("info", save(first[:200]), status=3)


def test_a_copy_of_the_header_in_a_checkpoint_starts_no_chunk(save):
    chunk = Chunk().run(0, 100, "main", HOT)
    copy = counted(b"", bytes(chunk)[:68])
    chunk.events.append(record(1, bytes(4) + b"\1" + varint(IDS["Symbol"]) + b"\1\x7f\3" + copy))
    assert value(save(bytes(chunk.run(100, 200, "main", HOT))[:-1]), "select count(*) from sample") == 20


def test_reading_goes_on_after_damage(save):
    chunk = Chunk().run(0, 100, "main", HOT)
    chunk.events.append(b"\xff" * 11)
    first, _, third = chunks()
    path = save(first + b"junk" + bytes(chunk.run(100, 300, "main", HOT)) + third)
    assert hottest(path) == [("shop.Cart.total < shop.Main.main", 30), ("shop.Step0.run", 10), ("shop.Step2.run", 10)]
    assert health(path) == {"damaged": 2}


def test_a_wrong_clock_rate_is_worked_out_from_the_length_of_the_chunk(save):
    chunk = Chunk(2000, hz=3 * 10**9).run(1490, 1500, "main", HOT)
    chunk.stated_hz = 2 * 10**9
    path = save(bytes(chunk))
    assert value(path, "select ts from sample") == START_NS + 1500 * MS and health(path) == {"clock_rate_wrong": 1}


def test_lost_buffers_are_noted(save):
    assert health(save(bytes(Chunk().add("DataLoss", 5, amount=100)))) == {"buffers_lost": 1}


def test_another_version_is_refused_by_its_number(save):
    old = bytearray(bytes(Chunk()))
    struct.pack_into(">HH", old, 4, 0, 9)
    assert "of version 0.9" in refusal("info", save(bytes(old)), status=3)


@pytest.mark.parametrize("command", ["gc", "allocs", "jit", "locks", "exceptions", "io", "threads", "heap"])
def test_what_is_missing_is_said_in_javas_words(save, command):
    text = prose(command, save(bytes(Chunk().run(0, 100, "main", HOT))))
    assert "recording has no" in text and "dotnet" not in text and "PerfView" not in text


def test_the_report_is_the_same_for_any_number_of_jobs(save):
    path = save(b"".join(seeds()))
    assert len({json.dumps(tables("report", path, "--jobs", jobs)) for jobs in (1, 2, 5)}) == 1
