"""Writes small inputs for each fuzz target to start from: seeds.py FOLDER"""
import bz2
import contextlib
import gzip
import json
import lzma
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

import programs
import symbol_files
import test_capture
import test_chrome
import test_counters
import test_ctf
import test_etl
import test_firefox
import test_frames
import test_ftrace
import test_gate
import test_jfr
import test_mcp
import test_heap
import test_perf
import test_perf_script
import test_perfetto
import test_perfetto_events
import test_perfetto_kernel
import test_profiles
import test_record
import test_requests
import test_sched
import test_spans
import test_trace_dat
import test_waits
import test_zones
import windows_lz
from archives import lz4, seven_zipped, tarred, zipped, zstd
from harness import CORPUS, WEFT
from method_log import method_log
from nettrace import Nettrace


def busy_nettrace():
    t = Nettrace()
    t.process("dotnet app.dll")
    t.jit_start(10, "N.T.Main", 5)
    t.jit_end(20, "N.T.Main", 50)
    t.tick(30, "N.T", 100, stack=["N.T.Main", "N.T.Fill"])
    t.collection(100, 200, 1)
    t.block()
    t.throw(210, "N.E", "message", stack=["N.T.Main"])
    for i, kind in enumerate(["filter", "finally", "catch"]):
        t.handler(kind, 220 + 10 * i, 225 + 10 * i)
    t.wait(300, 400, 8, 1, tid=2)
    t.lose(1, 2)
    t.own(410, "JobStart", activity=1)
    t.sample(420, ["N.T.Main"])
    t.own(430, "JobStop", activity=1)
    return bytes(t)


def starts(pattern):
    return [gzip.open(path).read(16000) for path in sorted(CORPUS.glob(pattern))]


def busy_etls():
    t = test_sched.small()
    t.image(0, 100, 0x1000, 0x100, "a.dll")
    t.sample(20, 1, 0x1008)
    t.stack(21, 20, 1, [7], opcode=38)
    t.kernel(22, 24, 35, t.pack("PP", 7, 0x1008))
    t.disk(25, 45, 2, 512, key=7)
    t.file_name(60, 7, "f")
    t.kernel(70, 5, 37, bytes(88) + bytes(range(24)))
    t.event(71, test_etl.GUID, 1, b"\1a")
    t.event(72, test_etl.GUID, 0, b"\1\0a", items=[(11, b"\x0a\0\0E\0f\0\xc4\2\0")])
    test_etl.manifest(t, 80, 1, '<data name="a" inType="win:UInt8"/><data name="b" inType="win:Binary" length="a"/>')
    found = []
    for trace, compress in (t, None), (t, windows_lz.xpress), (test_etl.harvested(), windows_lz.xpress):
        trace.compress = compress
        found.append(bytes(trace))
    return found + [path.read_bytes()[:16000] for path in sorted(CORPUS.glob("etl/*.etl"))]


def jitdump():
    """One optimised function at 0x1000, with two lines."""
    def record(kind, body):
        return struct.pack("<IIQ", kind, 16 + len(body), 1) + body

    def code(name):
        lines = b"".join(struct.pack("<QII", 0x1040 + 8 * i, 2 + i, 1) + b"/a.js\0" for i in range(2))
        return (record(2, struct.pack("<QQ", 0x1000, 2) + lines) +
                record(0, struct.pack("<IIQQQQ", 1, 1, 0x1000, 0x1000, 64, 1) + name + b"\0" + bytes(64)))
    return struct.pack("<6IQQ", 0x4A695444, 1, 40, 62, 0, 1, 0, 0) + code(b"JS:^f /a.js:2:1") + code(b"JS:*g /a.js:1:1")


def symbol_seeds():
    """Small ones, since the fuzzer's inputs are."""
    source = b"static int f(int n) { return n * n; }\nint puts(const char *); int g(int n) { return f(puts(0)); }"
    elf = subprocess.run(["clang", "-O2", "-g", "-shared", "-nostdlib", "-fuse-ld=lld", "-xc", "-", "-o", "-"],
                         input=source, capture_output=True, check=True).stdout
    image = symbol_files.dll("-DDEPTH=2")
    found = {"elf": [elf], "pe": [image.read_bytes()], "pdb": [image.with_suffix(".pdb").read_bytes()],
             "names": [b"??$f@U?$P@H$0BA@@n@@P6AXPEBD@Z@n@@YA?AV?$v@H@1@$$QEAH0@Z",
                       b"A.B+<>c+<<M>g__L|2_0>d.MoveNext()",
                       b"source md5:00 /a.c\n@ 10 1 7 _ZN1a1fEi\n@ 10 1 9 \n"]}
    found["scripts"] = [b"JS:*f /a/b.js:2:22", b"long a.B.c(long[], int)", b"py::A.f:/a/b.py", jitdump()]
    with contextlib.suppress(pytest.skip.Exception):
        program = programs.dotnet_program("tests/programs/Shop.cs", "-debug:portable")[0][1]
        found["portable_pdb"] = [program.with_suffix(".pdb").read_bytes()]
        found["pe"].append(programs.dotnet_program("tests/programs/Shop.cs", "-debug:embedded")[0][1].read_bytes())
    return found


def exported(format):
    """Weft's own exports, whose lanes are read back as frames, tasks, samples, states and cores."""
    return [subprocess.run([WEFT, "export", "-", "--to", format], input=content, capture_output=True).stdout
            for content in (bytes(test_capture.whole()), busy_nettrace(), busy_etls()[0])]


def seeds():
    trace = busy_nettrace()
    json_line = b'{"interval": 1.5, "cpu": "0", "counter-value": "5", "event": "cycles"}\n'
    return {**{method.__name__: [b"\0\4" + method(trace)] for method in windows_lz.BY_KIND.values()},
            "etl": busy_etls(), "harvester": [test_counters.HARVESTER.encode()], "pcm": [test_counters.PCM.encode()],
            "perf-stat": [test_counters.PERF.encode(), test_counters.TABLE.encode(), json_line, b"7,,cs,10,100.00,,\n"],
            "ctf": [test_ctf.program_seed(),
                    b"\0".join(test_ctf.kernel()), test_ctf.ctf2() + b"\0\x3f\xfe\x01",
                    test_ctf.metadata(test_ctf.JOBS) + b"\0" + b"".join(test_ctf.jobs()),
                    test_ctf.timed_metadata("") + b"\0" + b"".join(map(test_ctf.timed_packet, range(4))),
                    test_ctf.busy_cores(200)[0] + b"\0" + test_ctf.busy_cores(200)[1][0]],
            "capture": [bytes(test_capture.whole(version)) for version in (1, 2, 5)] + [bytes(test_frames.game())],
            "method-log": [method_log((1, 1, 0, "A"), (2, 2, 1, "B"), (1, 3, 2, "C"), (1, 1, 5), (2, -1, 6))],
            "chrome": [test_chrome.EVERYTHING.encode(), json.dumps(test_chrome.SAMPLED).encode(),
                       *exported("chrome")],
            "perfetto": [test_perfetto.busy(), test_perfetto.system(), test_perfetto.sampled(),
                         test_perfetto_kernel.seed(), *test_perfetto_events.seeds(),
                         test_perfetto.packet(f50=zlib.compress(test_perfetto.busy())), *exported("perfetto")],
            "perf": [bytes(perf) for perf in [*test_perf.seeds(), test_waits.piped()]],
            "perf-script": [test_perf_script.SCRIPT.encode(), test_perf_script.RECORDS.encode()],
            "ftrace": test_ftrace.seeds(), "trace-dat": test_trace_dat.seeds(),
            "folded": [test_profiles.FOLDED.encode()], "speedscope": [json.dumps(test_profiles.SPEEDSCOPE).encode()],
            "cpuprofile": [json.dumps(test_profiles.V8).encode()], "pprof": [test_profiles.pprof()],
            "firefox": test_firefox.seeds(), "jfr": test_jfr.seeds(),
            "otlp": test_spans.seeds("otlp"), "jaeger": test_spans.seeds("jaeger"),
            "zones": [test_zones.everything()],
            "mcp": test_mcp.seeds(),
            "baseline": [test_gate.STORED.read_bytes(), test_gate.STORED_2.read_bytes()],
            "nettrace": [trace, bytes(test_heap.shop()), bytes(test_requests.shop())] + starts("nettrace/*.gz"),
            "any": [gzip.compress(trace), zstd(trace), zipped(a=trace, b=b"x"), tarred(a=gzip.compress(trace)),
                    lzma.compress(trace), bz2.compress(trace), lz4(trace), seven_zipped(a=trace),
                    tarred(a=trace, b=trace, c=b"a;b 1\n"),
                    test_record.recording(), test_requests.shop().as_lttng()]}


def saved(traces):
    """As .weft files, with a CTF trace, which is several files, and two formats that go together."""
    kernel, jobs = test_ctf.kernel(), test_ctf.jobs()
    inputs = [tarred(metadata=kernel[0], **{f"s{i}": stream for i, stream in enumerate(kernel[1:])}),
              tarred(metadata=test_ctf.metadata(test_ctf.JOBS), stream=b"".join(jobs)),
              tarred(trace=traces["etl"][0], log=traces["harvester"][0])]
    inputs += [content for contents in traces.values() for content in contents[:4]]
    return [subprocess.run([WEFT, "export", "-", "--to", "weft"], input=content, capture_output=True).stdout
            for content in inputs]


if __name__ == "__main__":
    traces = seeds()
    for target, inputs in {**traces, **symbol_seeds(), "weft": [file for file in saved(traces) if file]}.items():
        folder = Path(sys.argv[1], target)
        folder.mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(inputs):
            (folder / f"seed-{number}").write_bytes(content)
