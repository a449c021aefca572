"""A trace for each rule that makes findings. As a program, it writes them into a folder, and prints as JSON the words
of `weft view` for each rule."""
import json
import struct
import sys
from pathlib import Path

import span_traces
import test_counters
import test_heap
import test_jfr
from capture import Capture
from etl import READY, end_at, machine
from harness import EXAMPLE
from nettrace import Nettrace
from service import POOL, TIMER, Service
from test_chrome import event
from test_diagnosis import recording
from test_frames import game
from test_report import heavy_gc
from test_waits import OUTSIDE, recorded, wait

MS = 10**6


def waiting(cause, call):
    p = recorded()
    wait(p, 100, 900, 5, cause, call, "10.0.0.1:80", (OUTSIDE, 0))
    p.family("exit", 1000 * MS + 1, 5, 5, 1)
    return p


def kept_off(cores):
    t = machine(cores=cores)
    t.switch(0, 0, 1, 9, READY)
    if cores > 1:
        t.switch(0, 1, 2, 0)
    t.switch(400 * MS, 0, 9, 1)
    t.switch(410 * MS, 0, 1, 0)
    return end_at(t, 1000 * MS)


def migrating():
    t = machine()
    for i in range(1501):
        t.switch(i * 100_000, i % 2, 0, 1)
        t.switch(i * 100_000 + 90_000, i % 2, 1, 0)
    return end_at(t, 200 * MS)


def on_disk():
    t = machine()
    t.hard_fault(MS, 31 * MS, 1)
    t.disk(100 * MS, 150 * MS, 1, 512)
    t.disk(140 * MS, 170 * MS, 9, 512)
    return end_at(t, 1000 * MS)


def troubled():
    t = heavy_gc()
    t.throw(0, "E", tid=4)
    t.handler("catch", 30 * MS, 31 * MS, tid=4)
    t.event(4, 50, struct.pack("<IIH", 1, 0, 0), tid=5)  # it is a worker of the pool
    t.event(5, 55, struct.pack("<dIIH", 0, 9, 6, 0), tid=5)
    for i in range(30):
        t.sample(i * 10 * MS, [*POOL, "App.Users.Profile", "System.Threading.Thread.Sleep"], tid=5, managed=False)
        t.sample(i * 10 * MS, ["App.Main", "System.Threading.WaitHandle.WaitOne"], tid=7, managed=False)
    for i in range(12):
        t.own(i * MS, "JobStart", tid=6)
        t.own(i * MS + (MS if i < 11 else 121 * MS), "JobStop", tid=6)
    return t


def paused():
    t = Nettrace()
    t.collection(0, 150 * MS, 1)
    t.own(100_000 * MS, "Last")
    return t


def arrivals(end_of, stack):
    t = Service()
    for i in range(30):
        t.awaiting(2000 * i, "/a", "App.Tokens.Current", end_of(i) - 2000 * i, stack=stack)
    return t


def blocking():
    t = Service()
    for i in range(20):
        request = t.start(1000 * i, "/a", 10 + i)
        task = t.begin(1000 * i + 10, request, "App.Users.Profile", 0, tid=10 + i, blocks=True)
        t.end(1000 * i + 50_010, task, 10 + i)
        t.stop(1000 * i + 50_020, request, 10 + i)
    return t


def overloaded():
    t = Service()
    for i in range(10):
        t.awaiting(300_000 * i, "/light", "App.A.Light", 200_200, tid=2)
        t.stop(300_000 * i + 200_100, t.start(300_000 * i + 100, "/heavy", 2), 2)
    return t


def failing():
    """Of 20 requests, every other one throws, and a middleware passes that on. Another route catches its own."""
    t = Service()
    for i in range(20):
        at = 1000 * i
        request = t.start(at, "/loan")
        if i % 2:
            t.trace.throw((at + 10) * 1000, "App.NoLoan", stack=["App.Books.Loan"])
            t.trace.throw((at + 20) * 1000, "App.NoLoan", stack=[
                "App.Audit.Invoke", "System.Runtime.ExceptionServices.ExceptionDispatchInfo.Throw"])
        t.stop(at + 100, request, fails=i % 2)
        other = t.start(at + 5, "/parse", 2)
        t.trace.throw((at + 50) * 1000, "App.BadNumber", stack=["App.Text.Parse"], tid=2)
        t.stop(at + 60, other, 2)
        t.awaiting(at + 200, "/a", "App.A.F", 10)
    return t


def starting():
    t = Service()
    own = t.new_id()
    for i in range(10):
        t.end(100_000 * (i + 1), t.begin(100_000 * i, 0, "App.Cache.Warm", own, tid=100), 100, TIMER)
    t.begin(0, 0, "Microsoft.Extensions.Hosting.Internal.Host.StartAsync", t.new_id(), own, tid=100)
    t.end(1_000_010, own, 100)
    t.ready(1_000_100)
    t.awaiting(1_100_000, "/a", "App.A.F", 10)
    t.trace.process("dotnet app.dll")
    return t


def allocating():
    t = arrivals(lambda i: 2000 * i + 1000, TIMER)
    for i in range(6):
        t.trace.tick(i * 10 * MS, "System.Byte[]", 10**6, large=True, stack=["App.Invoices.Render"], tid=9)
        t.trace.collection(i * 10 * MS + 1, (i * 10 + 2) * MS + 1, i + 1, generation=2, reason=4)
    return t


def short_dotnet(switches=True):
    """The text of perf script for 100 ms, with a sample in each: 10 in the host, 60 as the runtime initializes (in
    itself, its compiler and its allocator), 25 in the program's own code, and 5 as the runtime runs that."""
    def line(us, text):
        return f"app 10/10 [000] 1.{us:06}: {text}\n"
    host = ["corehost_main (/n/libhostpolicy.so)", "hostfxr_main_startupinfo (/n/libhostfxr.so)",
            "[unknown] (/n/dotnet)"]
    runtime = "[unknown] (/n/libcoreclr.so)"
    starts, runs = ([runtime, f"coreclr_{name} (/n/libcoreclr.so)", *host]
                    for name in ("initialize", "execute_assembly"))
    stacks = ([host] * 10 + [starts] * 40 + [["[unknown] (/n/libclrjit.so)", *starts]] * 10 +
              [["malloc (/lib/libc.so.6)", *starts]] * 10 + [["App.Main (/app/App.dll)", *runs]] * 25 + [runs] * 5)
    samples = "".join(line(1000 * i + 500, "1000000 cpu-clock:") + "".join(f"\t1000 {f}\n" for f in stack) + "\n"
                      for i, stack in enumerate(stacks))
    return (line(0, "PERF_RECORD_SWITCH IN") * switches + samples +
            line(100_000, "PERF_RECORD_SWITCH OUT") * switches).encode()


def compiling():
    def detailed(name, detail, ts, dur):
        return event("X", name, ts, dur, args={"detail": detail})
    events = [event("X", "ExecuteCompiler", 0, 1000000), detailed("Source", "/src/big.h", 1000, 600000),
              detailed("InstantiateClass", "Matrix<3>", 650000, 300000)]
    return json.dumps({"traceEvents": events, "beginningOfTime": 1}).encode()


def browsing():
    call = {"data": {"functionName": "sortRows", "url": "https://example.com/app.js", "lineNumber": 12}}
    return json.dumps([event("M", "thread_name", 0, args={"name": "CrRendererMain"}), event("X", "RunTask", 0, 300000),
                       event("X", "FunctionCall", 1000, 280000, args=call)]).encode()


def freezing():
    t = Capture(hz=1000)
    for number, begin in enumerate([0, 50, 100, 650, 700]):
        t.frame(begin, begin + 50, number)
    return t


def cases():
    """Pairs of the rules that a trace sets off, and its files and options."""
    counters = test_counters.PERF.replace(",3000,", ",4000000000,").replace(",1500,", ",1000000000,").encode()
    return [
        ("hot_function jit_time lock_waits gc_time", [EXAMPLE]),
        ("pool_starvation exceptions slow_slice", [troubled()]),
        ("gc_long_pause", [paused()]),
        ("heap_growth", [test_heap.service(test_heap.LEAK, fulls=[9])]),
        ("allocation_churn", [test_jfr.churning()]),
        ("large_objects", [allocating()]),
        ("request_time", [blocking()]),
        ("slow_await", [arrivals(lambda i: 2000 * i + 400_000, TIMER)]),
        ("queued_await", [arrivals(lambda i: 5000 * (i + 1), POOL)]),
        ("overload", [overloaded()]),
        ("failed_requests", [failing()]),
        ("slow_call failed_spans", [span_traces.shop(query=lambda i: 185, error="down")]),
        ("repeated_calls", [span_traces.shop(calls=20)]),
        ("span_time slow_transit", [span_traces.shop(price=180, way=90)]),
        ("slow_startup", [starting()]),
        ("runtime_startup", [short_dotnet()]),
        ("serial_bottleneck critical_processes", [recording("site")]),
        ("allocator_time", [recording("tokens")]),
        ("page_faults", [recording("tiles")]),
        ("contended_lock", [recording("ledger")]),
        ("sleeping", [recording("mailer")]),
        ("file_io", [recording("journal")]),
        ("hitch", [recording("arena")]),
        ("throwing", [waiting("exception", "write")]),
        ("compiler_wait", [waiting("jit", "futex")]),
        ("blocked_pool", [waiting("starvation", "futex")]),
        ("outside_wait", [waiting("wait", "recvfrom")]),
        ("starved_threads", [kept_off(1), "--process", "app.exe"]),
        ("idle_while_ready", [kept_off(2), "--process", "app.exe"]),
        ("heavy_migration", [migrating()]),
        ("hard_faults slow_disk", [on_disk()]),
        ("poor_ipc", [test_counters.busy_trace(), counters]),
        ("long_tasks", [browsing()]),
        ("slow_header slow_template", [compiling()]),
        ("critical_tasks dominant_slice", [game()]),
        ("slow_frames frame_gap", [freezing()])]


def saved(word, path):
    if isinstance(word, (str, Path)):
        return str(word)
    path.write_bytes(bytes(word))
    return str(path)


if __name__ == "__main__":
    print(json.dumps([(rules.split(), [saved(word, Path(sys.argv[1]) / f"rule{i}-{k}") for k, word in enumerate(words)])
                      for i, (rules, words) in enumerate(cases())]))
