"""Compressed JSON is read while it is unpacked, and the members of a zip are unpacked side by side."""
import gzip
import json
import random
import zlib

import pytest

from archives import zipped, zstd
from harness import health, query, run, value

COUNT = 60_000
TOTALS = "select count(*), sum(dur), max(name) from slice"
PACKERS = {"gzip": lambda content: gzip.compress(content, 1), "zstd": zstd}


def events(count=COUNT, pid=1):
    """About 100 bytes each. Their lengths are 1 to 9 microseconds in turn."""
    chance = random.Random(pid)
    return [{"ph": "X", "name": f"n{i:06}", "pid": pid, "tid": i % 3, "ts": 10 * i, "dur": 1 + i % 9,
             "args": {"key": chance.getrandbits(40)}} for i in range(count)]


def totals(count):
    return [(count, 1000 * sum(1 + i % 9 for i in range(count)), f"n{count - 1:06}")]


EVENTS = events()
TEXT = json.dumps({"traceEvents": EVENTS}).encode()
FORMS = {"document": TEXT, "array": json.dumps(EVENTS).encode(), "open array": json.dumps(EVENTS)[:-1].encode() + b",",
         "byte-order mark": b"\xef\xbb\xbf" + TEXT, "UTF-16": TEXT.decode().encode("utf-16"),
         "long head": json.dumps({"notes": "x" * 3_000_000, "traceEvents": EVENTS}).encode()}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("packer, jobs", [("gzip", 1), ("gzip", 5), ("zstd", 2)])
def test_every_event_is_read(save, packer, jobs, form):
    path = save(PACKERS[packer](FORMS[form]))
    assert query(path, TOTALS, "--jobs", jobs, "--strict") == totals(COUNT)


def test_the_size_the_arguments_and_what_follows_the_events_are_known(save):
    text = TEXT[:-1] + b', "baseTimeNanoseconds": 1700000000000000000}'
    path = save(zstd(text))
    assert query(path, "select size, wall_start_ts from source") == [(len(text), 17 * 10**17)]
    last = value(path, "select extract_arg(arg_set_id, 'args.key') from slice order by ts desc limit 1")
    assert last == EVENTS[-1]["args"]["key"]


def test_an_event_may_be_longer_than_what_is_unpacked_at_a_time(save):
    long = [*EVENTS[:40_000], {**EVENTS[40_000], "args": {"text": "}]" * 2_000_000}}, *EVENTS[40_001:]]
    assert query(save(zstd(json.dumps(long).encode())), TOTALS, "--strict") == totals(COUNT)


@pytest.mark.parametrize("jobs", [1, 4])
def test_a_cut_stream_gives_each_whole_event(save, jobs):
    packed = PACKERS["gzip"](TEXT)
    cut = packed[:len(packed) * 5 // 6]
    whole_events = zlib.decompressobj(31).decompress(cut).count(b"}}")
    path = save(cut)
    assert query(path, TOTALS, "--jobs", jobs) == totals(whole_events)
    assert health(path)["truncated"] == 1


def test_damaged_text_costs_what_it_does_unpacked(save):
    at = TEXT.index(b'{"ph"', len(TEXT) * 3 // 4)
    text = TEXT[:at + 9] + b"\0\0\0" + TEXT[at + 12:]
    plain, packed = save(text, "plain"), save(zstd(text), "packed")
    assert query(packed, TOTALS) == query(plain, TOTALS) and health(packed) == health(plain) != {}
    assert value(packed, "select count(*) from slice") == COUNT - 1


def test_a_wrong_checksum_at_the_end_is_told(save):
    packed = bytearray(PACKERS["gzip"](TEXT))
    packed[-6] ^= 1
    assert "the gzip stream is damaged" in run("slices", save(packed), "--format", "csv").stderr


@pytest.mark.parametrize("jobs", [1, 3, 16])
def test_the_members_of_a_zip_keep_their_order(save, jobs):
    counts = [20_000, 3, 9_000, 15_000, 1, 12_000]
    path = save(zipped(**{f"{i}.json": json.dumps(events(count, i + 1)) for i, count in enumerate(counts)}))
    assert [name[-6:] for name, in query(path, "select path from source", "--jobs", jobs)] == [
        f"{i}.json" for i in range(len(counts))]
    by_process = "select count(*) from slice join thread using (utid) group by upid"
    assert query(path, by_process, "--jobs", jobs, "--strict") == [(n,) for n in counts]
