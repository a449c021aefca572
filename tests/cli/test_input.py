"""Where bytes come from, and what happens when they are bad."""
import bz2
import gzip
import io
import json
import lzma
import random
import zipfile
import zlib

import pytest

from archives import lz4, packed_by, seven_zipped, tarred, zipped, zstd
from harness import EXAMPLE, health, prose, query, refusal, run, value
from nettrace import Nettrace, opening

PLAIN = gzip.decompress(EXAMPLE.read_bytes())
EVENTS = 22445  # as TraceEvent counts them
COUNT = "select count(*) from event"


def small(pid=100, second=0, cmdline="/bin/app"):
    t = Nettrace(pid, second)
    t.process(cmdline)
    for block in range(3):
        t.block()
        t.own(10 + block, "Tick", block)
    return t


WRAPPERS = {
    "plain": bytes, "gzip": gzip.compress, "zstd": zstd, "zip": lambda b: zipped(t=b), "tar": lambda b: tarred(t=b),
    "nested": lambda b: zstd(tarred(inner=zipped(notes=b"hello", t=gzip.compress(b)))),
    "two gzip members": lambda b: gzip.compress(b[:1000]) + gzip.compress(b[1000:]),
    "xz": lambda b: lzma.compress(b, preset=0), "bzip2": lambda b: bz2.compress(b, 1), "lz4": lz4,
    "7z": lambda b: seven_zipped(notes=b"hello", t=b), "lzma": lambda b: lzma.compress(b, lzma.FORMAT_ALONE, preset=0),
    "tar.xz": lambda b: lzma.compress(tarred(t=b), preset=0),
    "nested anew": lambda b: bz2.compress(seven_zipped(t=lz4(lzma.compress(b, preset=0)))),
    "two xz streams": lambda b: lzma.compress(b[:1000]) + lzma.compress(b[1000:], preset=0),
    "two bzip2 streams": lambda b: bz2.compress(b[:1000]) + bz2.compress(b[1000:]),
    "two lz4 frames": lambda b: lz4(b[:1000]) + lz4(b[1000:]),
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_any_wrapping_from_a_file_or_a_pipe(save, wrapper):
    packed = WRAPPERS[wrapper](PLAIN)
    assert value(save(packed), COUNT, "--strict") == EVENTS
    assert run("query", "-", "--sql", COUNT, stdin=packed).stdout.split()[-1] == str(EVENTS)


@pytest.mark.parametrize("wrapper", ["plain", "gzip", "zstd", "zip", "tar", "xz", "bzip2", "lz4", "tar.xz"])
def test_a_cut_wrapping_keeps_the_start(save, wrapper):
    packed = WRAPPERS[wrapper](PLAIN)
    path = save(packed[:len(packed) * 2 // 3])
    assert EVENTS // 3 < value(path, COUNT) < EVENTS
    assert health(path)["truncated"] == 1


@pytest.mark.parametrize("wrapper", ["xz", "bzip2", "lz4"])
def test_a_damaged_stream_is_never_taken_for_whole(save, wrapper):
    packed = bytearray(WRAPPERS[wrapper](PLAIN))
    packed[len(packed) * 9 // 10] ^= 0x10
    assert f"the {wrapper} stream is damaged" in run("info", save(packed), "--format", "csv").stderr


@pytest.mark.parametrize("wrapper", ["bzip2", "7z"])
def test_what_unpacks_to_far_too_much_is_refused(save, wrapper):
    zeros = bytes(1 << 20)
    packed = bz2.compress(zeros) * 129 if wrapper == "bzip2" else packed_by("7zz a -t7z -mx1 ARCHIVE", t=zeros * 129)
    assert "unpacks to over 2000 times" in refusal("info", save(packed), status=3)


NOISE = random.Random(1).randbytes(500).hex().encode()
SEALED = {
    "an encrypted zip": lambda b: packed_by("7zz a -tzip -psecret ARCHIVE", t=b),
    "an encrypted zip cannot": lambda b: packed_by("7zz a -tzip -mem=AES256 -psecret ARCHIVE", t=b),
    "Deflate64": lambda b: packed_by("7zz a -tzip -mm=Deflate64 ARCHIVE", t=b + NOISE),
    "an encrypted 7z": lambda b: packed_by("7zz a -t7z -psecret ARCHIVE", t=b),
    "an encrypted 7z cannot": lambda b: packed_by("7zz a -t7z -psecret -mhe ARCHIVE", t=b),
    "the 7z archive cannot be read whole": lambda b: seven_zipped(t=b)[:-20],
    "the rar archive cannot be read whole": lambda b: b"Rar!\x1a\x07\1\0" + NOISE,
    "an lzop stream": lambda b: b"\x89LZO\0\r\n\x1a\n" + b,
    "the xz stream is cut short": lambda b: lzma.compress(b)[:40],
}


@pytest.mark.parametrize("cause", SEALED)
def test_what_cannot_be_unpacked_is_named_alone_and_beside_a_trace(save, tmp_path, cause):
    content = SEALED[cause](bytes(small(2)))
    assert cause in refusal("info", save(content, "sealed"), status=3)
    good = save(small(1), "good")
    for path in tmp_path, save(tarred(good=good.read_bytes(), sealed=content), ".both"):
        assert health(path) == {"unreadable_file": 1}
        assert cause in run("gc", path).stderr and cause in refusal("gc", path, "--strict", status=3)


def test_each_file_that_cannot_be_unpacked_is_named(save, tmp_path):
    save(small(), "a"), save(b"Salted__12345678", "b"), save(b"\x1b\x01\x02", "c.json.br")
    warning = run("gc", tmp_path).stderr
    assert "b: a file encrypted by OpenSSL" in warning and "c.json.br: a Brotli stream" in warning


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_of_another_method(save, method):
    with zipfile.ZipFile(out := io.BytesIO(), "w", method) as archive:
        archive.writestr("t", bytes(small()))
    assert value(save(out.getvalue()), COUNT, "--strict") == 4


def test_several_inputs_share_the_first_one_s_clock(save):
    first, second = save(small(1), "a"), save(small(2, second=3), "b")
    sql = "select pid, min(ts) from event join thread using (utid) join process using (upid) group by 1"
    assert query(first, sql, second) == [(1, 0), (2, 3 * 10**9)]
    assert query(first.parent, sql) == [(1, 0), (2, 3 * 10**9)]


def test_a_bad_member_does_not_spoil_an_archive(save):
    path = save(zipped(bad=bytes(small())[:39] + b"?", good=bytes(small()), notes=b"hello"))
    assert value(path, COUNT) == 4
    assert health(path) == {"unreadable_file": 1, "skipped_file": 1}


def test_every_whole_block_of_a_cut_file_is_kept(save):
    whole = bytes(small())
    path = save(whole[:-10])
    assert query(path, "select field(id, 'number') from event where name = 'Tick'") == [(0,), (1,)]
    assert health(path) == {"truncated": 1}
    assert "cut short" in run("gc", path).stderr
    assert "cut short" in refusal("gc", path, "--strict", status=3)
    assert value(save(whole[:-1]), COUNT) == 4


def test_reading_goes_on_after_a_damaged_block(save):
    content = bytes(small())
    second = content.index(opening("EventBlock", 2), content.index(opening("EventBlock", 2)) + 1)
    path = save(content[:second] + b"\xee" * 20 + content[second + 20:])
    assert query(path, "select field(id, 'number') from event where name = 'Tick'") == [(1,), (2,)]
    assert health(path)["damaged"] == 1


def test_two_traces_in_one_file_are_told(save):
    path = save(bytes(small()) * 2)
    assert value(path, COUNT) == 4 and health(path) == {"damaged": 1}
    assert "a second trace starts at byte" in run("gc", path).stderr


def timeline(*edges, whole=20):
    """Some whole slices from 100 us on, and begins and ends around them."""
    events = [{"ph": "X", "name": "whole", "ts": 100 + 2 * i, "dur": 1} for i in range(whole)]
    return json.dumps(events + [{"ph": phase, "name": name, "ts": ts} for phase, name, ts in edges]).encode()


def test_slices_that_the_edges_of_a_recording_cut_are_no_repairs(save):
    path = save(timeline(("E", "early", 50), ("B", "late", 200)))
    assert health(path) == {"open_at_start": 1, "open_at_end": 1}
    assert query(path, "select name from slice where repaired", "--strict") == [("late",)]


@pytest.mark.parametrize("content, noted", [
    (timeline(("B", "outer", 1), ("B", "inner", 2), ("E", "outer", 3)), {"unclosed_begin": 1}),
    (timeline(("B", "outer", 1), ("E", "other", 2), ("E", "outer", 3)), {"unmatched_end": 1}),
    (timeline(*[("B", "leak", 200 + i) for i in range(3)]), {"unclosed_begin": 3}),
], ids=["no end inside another", "no begin inside another", "over a tenth"])
def test_slices_that_do_not_pair_are_repairs(save, content, noted):
    assert health(save(content)) == noted
    refusal("slices", save(content), "--strict", status=3)


def test_an_activity_may_stop_on_another_thread(save):
    t = small()
    t.own(100, "AwaitStart", tid=1), t.own(110, "OtherStart", tid=1), t.own(120, "OtherStop", tid=1)
    t.own(130, "AwaitStop", tid=2), t.own(140, "OtherStart", tid=1), t.own(150, "OtherStop", tid=1)
    assert query(save(t), "select name, dur, self_dur, depth from slice", "--strict") == [
        ("Await", 30, 20, 0), ("Other", 10, 10, 1), ("Other", 10, 10, 0)]


def test_a_stop_from_before_the_recording_does_not_end_another_thread_s_activity(save):
    t = small()
    t.own(100, "WorkStart", tid=1), t.own(110, "WorkStop", tid=2), t.own(190, "WorkStop", tid=1)
    assert query(save(t), "select name, dur from slice") == [("Work", 90)]


def test_lost_events_are_counted_with_their_stretch(save):
    t = small()
    t.lose(1, 5)
    t.own(100, "Tick")
    path = save(t)
    assert health(path) == {"events_lost": 5}
    assert query(path, "select ts, dur, count from loss") == [(12, 88, 5)]


@pytest.mark.parametrize("content, cause", [
    (b"", "is empty"),
    (gzip.compress(b""), "is empty"),
    (b"\x00\x01\x02 not a trace", "no format that Weft knows"),
    (zipped(notes=b"hello"), "1 file and no trace"),
    (gzip.compress(PLAIN)[:12], "cut short"),
    (PLAIN[:50], "ends inside its EventPipe header"),
    (b"\x14\0\0\0!FastSerialization.1" + opening("Microsoft.DotNet.Runtime.EventPipeFile", 2), "format 2"),
], ids=range(7))
def test_an_unusable_file_is_refused_with_its_name_the_cause_and_advice(save, content, cause):
    path = save(content)
    line = refusal("report", path, status=3)
    assert str(path) in line and cause in line and "; " in line


SERIALIZER = b"\x14\0\0\0!FastSerialization.1"
UNREAD = [
    (b"tr\xfdP\1\4" + bytes(40), "a Tracy capture"), (b"tlZ\4" + bytes(40), "a Tracy capture"),
    (b"tZst" + bytes(40), "a Tracy capture"),
    (b'<?xml version="1.0"?>\n<trace-query-result>', "Instruments"),
    (b"Weight\tSelf Weight\t\tSymbol Name\n4.00 s  100.0%\t0 s\t \tmain\n", "stackcollapse-instruments.pl"),
    (b"# callgrind format\nevents: Ir\n\nfl=a.c\nfn=main\n16 20\n", "a callgrind profile"),
    (b"version: 1\nevents: Ir\nfn=f({a;b}) 1\n1 2\n3 4\n5 6\n", "a callgrind profile"),  # most lines end in a count
    (b"SIMPLEPERF\1\0" + bytes(8), "a simpleperf report"),
    (b"*version\n3\nclock=dual\n", "an Android method trace"), (b"SLOW\xf3\0 \0", "an Android method trace"),
    (b"go 1.22 trace\0\0\0\1", "go tool trace -pprof"), (b"Ftrace!\0\4\0\0\0", "uftrace dump --chrome"),
    (b"\x10\0\4FxT\x16\0", "a Fuchsia trace"), (b"gmon\1\0\0\0" + bytes(12), "a gprof profile"),
    (b'[{"traceId":"a1","id":"b2","timestamp":5,"duration":7,"localEndpoint":{"serviceName":"s"}}]', "Zipkin"),
    (b'{"label":"","duration":5.5,"markers":[],"frames":[],"profile":{}}', "Firefox's developer tools"),
    (b"v8-version,11,3,244,8,-node.16,0\n", "--cpu-prof"),
    (SERIALIZER + opening("Microsoft.Diagnostics.Tracing.Etlx.TraceLog", 74), ".etlx"),
    (SERIALIZER + opening("GCHeapDump", 10), "a .NET heap dump"),
    (b"JAVA PROFILE 1.0.2\0\0\0\0\x08", "a Java heap dump"), (b"\0\x12portable heap dump\0\0\0\6", "a Java heap dump"),
    (b'{"snapshot":{"meta":{"node_fields":["type"]}},"nodes":[1]}', "a V8 heap snapshot"),
    (b'{"head":{"callFrame":{"functionName":"(root)"},"selfSize":0,"children":[]}}', "a V8 heap profile"),
    (b"desc: (none)\ncmd: ./a\ntime_unit: i\n", "a Massif heap profile"),
    (b"MDMP\x93\xa7\0\0", "a minidump"), (b"PAGEDU64", "a Windows crash dump"),
    (b"\x7fELF\2\1\1" + bytes(9) + b"\4\0", "a core dump"), (b"\x7fELF\2\2\1" + bytes(9) + b"\0\4", "a core dump"),
    (b"\xcf\xfa\xed\xfe" + bytes(8) + b"\4\0\0\0", "a core dump")]


@pytest.mark.parametrize("content, said", UNREAD, ids=range(len(UNREAD)))
def test_a_known_format_that_is_not_read_is_refused_by_its_name(save, content, said):
    for packed in content, zipped(notes=b"hello", data=gzip.compress(content)):
        line = refusal("info", save(packed), status=3)
        assert said in line and "which Weft does not read; " in line


def test_a_folder_of_instruments_is_refused_by_its_name(save, tmp_path):
    (tmp_path / "run").mkdir()
    save(b"bplist00\xd4\1\2" + bytes(9000) + b"com.apple.xray.owner.template", "run/a")
    save(b"\0\1\2", "run/b")
    assert "is part of an Instruments trace" in refusal("info", tmp_path / "run", status=3)


def test_formats_that_are_not_read_do_not_spoil_a_trace_beside_them(save):
    path = save(zipped(trace=bytes(small()), **{f"other{i}": content for i, (content, _) in enumerate(UNREAD)}))
    assert value(path, COUNT, "--strict") == 4
    assert health(path) == {"skipped_file": len(UNREAD)}


@pytest.mark.parametrize("root", ["SLOW", "tZst", "SIMPLEPERF", "go 1.2 trace", "JAVA PROFILE 1.0"])
def test_a_readable_file_that_starts_as_another_format_does_is_read(save, root):
    assert value(save(f"{root};work 3\n{root};rest 4\n".encode()), "select sum(weight) from sample") == 7


def test_a_program_is_no_core_dump(save):
    assert "no format that Weft knows" in refusal("info", save(b"\x7fELF\2\1\1" + bytes(9) + b"\3\0"), status=3)


def test_a_missing_file(tmp_path):
    assert "No such file" in refusal("info", tmp_path / "absent", status=3)


def test_a_named_format_is_forced(save):
    assert "does not start as" in refusal("info", save(b"hello"), "--input-format", "nettrace", status=3)


def test_narrowing(save):
    first, second = save(small(1, cmdline="dotnet /srv/Api.dll"), "a"), save(small(2, cmdline="C:\\x\\job.exe"), "b")
    pids = "select distinct pid from event join thread using (utid) join process using (upid)"
    assert query(first, pids, second, "--process", "api") == [(1,)]
    assert query(first, pids, second, "--process", "JOB.exe") == [(2,)]
    assert query(first, pids, second, "--process", "2") == [(2,)]
    assert query(first, "select ts from event", "--time", "11ns..12ns") == [(11,)]
    assert query(first, "select ts from event", "--time", "11ns..") == [(11,), (12,)]
    assert "the trace has Api (1), job (2)" in refusal("gc", first, second, "--process", "web", status=3)
    assert "no thread matches '9'" in refusal("gc", first, "--thread", "9", status=3)
    assert "only 12 ns long" in refusal("gc", first, "--time", "1s..", status=3)


def test_a_stream_of_unix_compress_is_read(save):
    codes = sum(byte << 9 * i for i, byte in enumerate(b"a;b 7\n"))  # each byte as itself, in nine bits
    assert query(save(b"\x1f\x9d\x90" + codes.to_bytes(7, "little")), "select weight from sample") == [(7,)]


def test_the_last_part_of_a_split_zip_is_refused_by_its_name(save):
    assert "split zip" in refusal("info", save(b"\1\2\3" * 50 + b"PK\5\6\3\0\3\0" + bytes(14)), status=3)


def test_gzip_gives_all_that_zlib_does_wherever_it_is_cut(save):
    rng = random.Random(1)
    lines = [f"main;f{rng.randrange(10**6)} 1\n".encode() for _ in range(30_000)]
    with_fields = b"\x1f\x8b\x08\x1c" + bytes(6) + b"\2\0xyname\0comment\0" + gzip.compress(b"".join(lines[:9]))[10:]
    members = [with_fields, gzip.compress(b""), gzip.compress(b"".join(lines[9:99]), 0),
               gzip.compress(b"".join(lines[99:]))]
    packed, count = b"".join(members), "select sum(weight) from sample"
    assert value(save(packed + bytes(512), "whole.folded.gz"), count) == len(lines)
    start = len(packed) - len(members[-1])
    for end in [start + 5, start + 10, len(packed) - 8, len(packed) - 1, *rng.sample(range(start, len(packed)), 12)]:
        trace = save(packed[:end], "cut.folded.gz")
        sound = zlib.decompressobj(31).decompress(packed[start:end])
        assert 99 + sound.count(b"\n") <= value(trace, count) <= 99 + sound.count(b"\n") + 1
        assert "gzip stream is cut short" in prose("info", trace)
    assert "gzip stream is damaged" in prose("info", save(packed[:-8] + bytes(8), "damaged.folded.gz"))
