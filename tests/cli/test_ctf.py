"""CTF: both metadata languages, damage, and what kernel, .NET and function events become."""
import json
import re
import shutil
import struct
import subprocess

import pytest

from archives import tarred
from harness import CORPUS, health, query, refusal, run, value

U = {bits: f"integer {{ size = {bits}; }}" for bits in (8, 16, 32, 64)}
HEAD = """/* CTF 1.8 */
trace { byte_order = le; packet.header := struct { U32 magic; }; };
env { domain = "%s"; };
stream { packet.context := struct { U32 content_size; U32 packet_size; U32 events_discarded; U32 cpu_id; };
         event.header := struct { U8 id; U16 timestamp; }; event.context := struct { U32 _vtid; }; };
"""
JOBS = {"app:job_begin": "U16 _job; string _name;", "app:job_end": "U16 _job;"}


def metadata(events, domain="ust"):
    text = HEAD % domain + "".join(f'event {{ name = "{name}"; id = {i}; fields := struct {{ {fields} }}; }};\n'
                                   for i, (name, fields) in enumerate(events.items()))
    return re.sub(r"\bU(\d+)", lambda match: U[int(match[1])], text).encode()


def packet(*events, discarded=0):
    body = b"".join(struct.pack("<BHI", id, ts, tid) + fields for ts, id, tid, fields in events)
    return struct.pack("<5I", 0xc1fc1fc1, *[8 * (20 + len(body))] * 2, discarded, 0) + body


def jobs():
    return [packet((10, 0, 1, b"\1\0a\0"), (20, 0, 1, b"\2\0b\0")), packet((65000, 1, 2, b"\1\0"), discarded=3),
            packet((5, 1, 1, b"\2\0"), discarded=3)]


def test_fields_a_wrapping_clock_and_losses(save):
    path = save(tarred(metadata=metadata(JOBS), stream=b"".join(jobs())))
    assert query(path, "select ts, provider, name, field(id, 'job'), field(id, 'vtid') from event") == [
        (10, "app", "job_begin", 1, 1), (20, "app", "job_begin", 2, 1), (65000, "app", "job_end", 1, 2),
        (65541, "app", "job_end", 2, 1)]
    assert health(path) == {"events_lost": 3}


def test_pairs_go_by_key_or_by_thread(save):
    path = save(tarred(metadata=metadata(JOBS), stream=b"".join(jobs())))
    sql = "select name, ts, dur from slice where not repaired"
    assert query(path, sql, "--pair", "job_begin:job_end:job") == [("job", 10, 64990), ("job", 20, 65521)]
    assert query(path, sql, "--pair", "app:job_begin:app:job_end") == [("job", 20, 65521)]
    assert "no event is named 'nope'" in refusal("slices", path, "--pair", "job_begin:nope", status=3)


def test_a_damaged_or_cut_packet_costs_only_itself(save):
    first, second, third = jobs()
    for bad in b"XX" + second[2:], second[:20] + b"\x09" + second[21:]:
        path = save(tarred(metadata=metadata(JOBS), stream=first + bad + third))
        assert value(path, "select count(*) from event") == 3
        assert health(path)["damaged"] == 1
    path = save(tarred(metadata=metadata(JOBS), stream=first[:-1]))
    assert (value(path, "select count(*) from event"), health(path)) == (1, {"truncated": 1})


def test_a_stream_with_no_sound_packet_is_damage_and_a_note_is_not(save):
    path = save(tarred(metadata=metadata(JOBS), stream=b"XX" + jobs()[0][2:], notes=b"of the slow run on Monday"))
    assert health(path) == {"damaged": 1, "skipped_file": 1}


def test_wrong_or_missing_metadata_is_told(save):
    wrong = tarred(metadata=metadata({"e": "nothing x;"}), stream=jobs()[0])
    assert "line 6: the type 'nothing' is not declared" in refusal("info", save(wrong), status=3)
    assert "`metadata` of this CTF trace is missing" in refusal("info", save(tarred(stream=jobs()[0])), status=3)


def ctf2():
    members = {"on": {"type": "fixed-length-boolean", "length": 3, "byte-order": "big-endian"},
               "n": {"type": "fixed-length-signed-integer", "length": 13, "byte-order": "big-endian"},
               "maybe": {"type": "optional", "selector-field-location": {"path": ["on"]},
                         "field-class": {"type": "variable-length-signed-integer"}}}
    payload = {"type": "structure", "member-classes": [{"name": n, "field-class": c} for n, c in members.items()]}
    return b"".join(b"\x1e" + json.dumps(fragment).encode() for fragment in [
        {"type": "preamble", "version": 2}, {"type": "data-stream-class"},
        {"type": "event-record-class", "name": "e", "payload-field-class": payload}])


def test_ctf_2_with_bit_fields_and_an_optional(save):
    path = save(tarred(metadata=ctf2(), stream=b"\x3f\xfe\xff\x7e\x01\x00"))
    assert query(path, "select field(id, 'n'), field(id, 'maybe') from event") == [(-2, -129), (256, None)]


def kernel():
    events = {"sched_switch": "U32 prev_tid; U32 prev_state; U32 next_tid;", "sched_waking": "U32 tid;",
              "syscall_entry_read": "", "syscall_exit_read": "U8 ret;", "x86_exceptions_page_fault_user": "U8 address;",
              "block_rq_issue": "U8 dev; U8 sector; U8 nr_sector; U8 rwbs;",
              "block_rq_complete": "U8 dev; U8 sector; U8 nr_sector;"}
    return metadata(events, "kernel"), packet(
        (0, 0, 0, struct.pack("<3I", 0, 0, 7)), (5, 2, 7, b""), (6, 5, 7, b"\1\2\3\4"),
        (10, 0, 7, struct.pack("<3I", 7, 2, 8)), (25, 6, 8, b"\1\2\3"), (30, 1, 8, b"\7\0\0\0"),
        (40, 0, 8, struct.pack("<3I", 8, 0, 7)), (45, 3, 7, b"\x09"), (50, 4, 7, b"\x10"))


def test_kernel_events(save):
    path = save(tarred(**dict(zip(["metadata", "stream"], kernel()))))
    assert query(path, "select state, dur, wait_reason from thread_state join thread using (utid) where tid = 7") == [
        ("Running", 10, None), ("D", 20, "read"), ("R", 10, None), ("Running", 10, None)]
    assert query(path, "select name, dur, extract_arg(arg_set_id, 'ret') from slice") == [("read", 40, 9)]
    assert query(path, "select kind, dur, bytes from io") == [("disk_read", 19, 1536)]
    assert query(path, "select kind, address from page_fault") == [("user", 16)]


def test_dotnet_fields_may_be_aligned_as_on_arm(save):
    events = {"DotNETRuntime:ExceptionThrown_V1": "string _ExceptionType; integer { size = 32; align = 32; } _Code;"
                                                  "string _ExceptionMessage;"}
    path = save(tarred(metadata=metadata(events), stream=packet((1, 0, 1, b"\0" + b"N.Ex\0\0\0\0" + b"abcdwhy\0"))))
    assert query(path, "select type, message from exception") == [("N.Ex", "why")]


def leaves(item):
    children = item.values() if isinstance(item, dict) else item if isinstance(item, list) else None
    return [item] if children is None else [leaf for child in children for leaf in leaves(child)]


@pytest.mark.parametrize("name", ["rec-small", "kernel-arm-aligned", "kernel-big-endian", "ust-ros2"])
def test_integers_agree_with_babeltrace(tmp_path, name):
    found = list(CORPUS.glob(f"ctf/{name}.tar.zst"))
    if not shutil.which("babeltrace2") or not found:
        pytest.skip("it needs babeltrace2 and the corpus")
    subprocess.run(["tar", "--zstd", "-xf", found[0], "-C", tmp_path], check=True)
    text = subprocess.check_output(["babeltrace2", tmp_path], text=True, errors="replace")
    text = re.sub(r'"(?:[^"\\]|\\.)*"|(?:load|ratio) = \S+', "", text)
    theirs = sorted(int(re.sub(r"^0(?=\d)", "0o", number), 0) % 2**32
                    for number in re.findall(r"= (0x[0-9A-F]+|-?\d+)\b", text))
    rows = json.loads(run("events", tmp_path, "--format", "json").stdout)["events"]
    assert theirs == sorted(leaf % 2**32 for row in rows for key, field in row["fields"].items()
                            for leaf in leaves(field) if isinstance(leaf, int) and key not in ("load", "ratio"))
