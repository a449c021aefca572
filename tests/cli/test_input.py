"""Where bytes come from, and what happens when they are bad."""
import gzip

import pytest

from archives import tarred, zipped, zstd
from harness import EXAMPLE, health, query, refusal, run, value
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
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_any_wrapping_from_a_file_or_a_pipe(save, wrapper):
    packed = WRAPPERS[wrapper](PLAIN)
    assert value(save(packed), COUNT, "--strict") == EVENTS
    assert run("query", "-", "--sql", COUNT, stdin=packed).stdout.split()[-1] == str(EVENTS)


@pytest.mark.parametrize("wrapper", ["plain", "gzip", "zstd", "zip", "tar"])
def test_a_cut_wrapping_keeps_the_start(save, wrapper):
    packed = WRAPPERS[wrapper](PLAIN)
    path = save(packed[:len(packed) * 2 // 3])
    assert EVENTS // 3 < value(path, COUNT) < EVENTS
    assert health(path)["truncated"] == 1


def test_several_inputs_share_the_first_one_s_clock(save):
    first, second = save(small(1), "a"), save(small(2, second=3), "b")
    sql = "select pid, min(ts) from event join thread using (utid) join process using (upid) group by 1"
    assert query(first, sql, second) == [(1, 0), (2, 3 * 10**9)]
    assert query(first.parent, sql) == [(1, 0), (2, 3 * 10**9)]


def test_a_bad_member_does_not_spoil_an_archive(save):
    path = save(zipped(bad=bytes(small())[:40], good=bytes(small()), notes=b"hello"))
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
