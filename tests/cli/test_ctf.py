"""CTF: both metadata languages, damage, and what kernel, .NET and function events become."""
import json
import re
import shutil
import struct
import subprocess
from collections import Counter

import pytest

from archives import tarred
from harness import CORPUS, corpus, health, needs_elf, pick, prose, query, refusal, run, tables, value

U = {bits: f"integer {{ size = {bits}; }}" for bits in (8, 16, 32, 64)}
HEAD = """/* CTF 1.8 */
trace { byte_order = le; packet.header := struct { U32 magic; }; };
env { domain = "%s"; };
stream { packet.context := struct { U32 content_size; U32 packet_size; U32 events_discarded; U32 cpu_id; };
         event.header := struct { U8 id; U16 timestamp; }; event.context := struct { U32 _vtid; }; };
"""
JOBS = {"app:job_begin": "U16 _job; string _name;", "app:job_end": "U16 _job;"}


def metadata(events, domain="ust", context=""):
    text = HEAD.replace("_vtid;", "_vtid;" + context) % domain
    text += "".join(f'event {{ name = "{name}"; id = {i}; fields := struct {{ {fields} }}; }};\n'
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
    sql = "select name, ts, dur, repaired from slice"  # events are lost after 65000
    assert query(path, sql, "--pair", "job_begin:job_end:job") == [("job", 10, 64990, 0), ("job", 20, 65521, 1)]
    assert query(path, sql, "--pair", "app:job_begin:app:job_end") == [("job", 10, 65531, 1), ("job", 20, 65521, 1)]
    assert "no event is named 'nope'" in refusal("slices", path, "--pair", "job_begin:nope", status=3)


def test_a_keyed_end_prefers_its_own_process_and_may_close_anothers(save):
    stream = packet(*[(ts, id, pid, struct.pack("<IH", pid, 1) + b"\0" * (id == 0))
                      for ts, id, pid in [(0, 0, 1), (10, 0, 2), (15, 1, 1), (40, 1, 3)]])
    path = save(tarred(metadata=metadata(JOBS, context="U32 _vpid;"), stream=stream))
    assert query(path, "select ts, dur from slice", "--pair", "job_begin:job_end:job") == [(0, 15), (10, 30)]


def test_a_packet_that_is_out_of_step_with_its_neighbours_is_damage(save):
    stream = b"".join(packet((ts, 1, 1, b"\1\0"), discarded=lost) for ts, lost in [(1, 0), (2, 1 << 30), (3, 2)])
    path = save(tarred(metadata=metadata(JOBS), stream=stream))
    assert (query(path, "select ts from event"), health(path)) == ([(1,), (3,)], {"damaged": 1, "events_lost": 2})


def test_a_damaged_or_cut_packet_costs_only_itself(save):
    first, second, third = jobs()
    for bad in b"XX" + second[2:], second[:20] + b"\x09" + second[21:]:
        path = save(tarred(metadata=metadata(JOBS), stream=first + bad + third))
        assert value(path, "select count(*) from event") == 3
        assert health(path)["damaged"] == 1
    path = save(tarred(metadata=metadata(JOBS), stream=first[:-1]))
    assert (value(path, "select count(*) from event"), health(path)) == (1, {"truncated": 1})


def test_a_stream_with_no_sound_packet_is_damage_and_a_note_is_not(save):
    path = save(tarred(metadata=metadata(JOBS), stream=b"XX" + jobs()[0][2:], notes=b"of the slow run", a=b"hi"))
    assert health(path) == {"damaged": 1, "skipped_file": 2}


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


def test_a_call_under_way_at_the_end_is_no_fault_and_a_disk_is_named_late(save):
    events = {"syscall_entry_poll": "", "block_rq_issue": "U8 dev; U8 sector; U8 nr_sector;",
              "lttng_statedump_block_device": "U8 dev; string diskname;"}
    stream = packet((5, 0, 7, b""), (6, 1, 8, b"\1\2\3"), (90, 2, 8, b"\1sda\0"))
    path = save(tarred(metadata=metadata(events, "kernel"), stream=stream))
    assert query(path, "select name, dur, repaired from slice", "--strict") == [("poll", 85, 1)]
    assert (value(path, "select path from io"), health(path)) == ("sda", {"open_at_end": 1})


def test_info_counts_the_calls_that_do_not_pair_without_keeping_them(save):
    events = {"syscall_entry_read": "", "syscall_exit_read": "", "irq_handler_entry": "", "irq_handler_exit": ""}
    stream = packet(*((ts, id, 7, b"") for ts, id in enumerate([1, 0, 0, 1, 3, 2, 2, 3, 0])))
    path = save(tarred(metadata=metadata(events, "kernel"), stream=stream))
    assert dict(pick(tables("info", path)["health"], "name count")) == health(path) == {
        "unclosed_begin": 1, "open_at_end": 2}


@pytest.mark.parametrize("count", [0, 1, 3])
def test_a_sequence_of_structs_is_stepped_over(save, count):
    events = {"app:poll": "U8 n; struct { U16 fd; integer { size = 3; } a; integer { size = 5; } b; } fds[n]; U8 last;"}
    stream = packet(*((ts, 0, 7, bytes([count]) + b"\1\0\2" * count + bytes([ts])) for ts in (5, 6, 7)))
    path = save(tarred(metadata=metadata(events), stream=stream))
    assert query(path, "select field(id, 'last') from event", "--strict") == [(5,), (6,), (7,)]


def test_dotnet_fields_may_be_aligned_as_on_arm(save):
    events = {"DotNETRuntime:ExceptionThrown_V1": "string _ExceptionType; integer { size = 32; align = 32; } _Code;"
                                                  "string _ExceptionMessage;"}
    path = save(tarred(metadata=metadata(events), stream=packet((1, 0, 1, b"\0" + b"N.Ex\0\0\0\0" + b"abcdwhy\0"))))
    assert query(path, "select type, message from exception") == [("N.Ex", "why")]


def test_a_name_may_have_its_provider(save):
    path = save(tarred(metadata=metadata(JOBS), stream=b"".join(jobs())))
    assert pick(tables("events", path, "--name", "app:*_end")["events"], "ts") == [(65000,), (65541,)]
    assert "0.000064990s 2 app:job_end" in prose("events", path)


def test_members_that_lead_out_of_the_archive_are_only_names(save, tmp_path):
    (tmp_path / "work").mkdir()
    for folder in "../out", str(tmp_path / "out"):
        path = save(tarred(**{f"{folder}/metadata": metadata(JOBS), f"{folder}/stream": jobs()[0]}))
        done = run("query", path, "--sql", "select count(*) n from event", "--format", "csv", cwd=tmp_path / "work")
        assert done.stdout == "n\n2\n"
        assert sorted(found.name for found in tmp_path.rglob("*")) == ["input", "work"]


def test_a_compilation_has_no_length_across_a_loss(save):
    events = {"DotNETRuntime:MethodJittingStarted_V1": "U64 _MethodID;",
              "DotNETRuntime:MethodLoadVerbose_V1": "U64 _MethodID; U32 _MethodFlags;"}
    start, end = struct.pack("<Q", 1), struct.pack("<QI", 2, 8)
    for discarded, durs in (0, [5, 70]), (2, [5, None]):
        stream = packet((10, 0, 1, start), (15, 1, 1, end), (20, 0, 1, start), discarded=discarded)
        path = save(tarred(metadata=metadata(events), stream=stream + packet((90, 1, 1, end), discarded=discarded)))
        assert [dur for dur, in query(path, "select dur from jit")] == durs
    assert pick(tables("info", path)["losses"], "cpu count") == [(0, 2)]
    assert pick(tables("runtime", path)["longest"], "tid compilations max_jit_dur") == [(1, 2, 5)]


@pytest.mark.parametrize("scope, totals", [("cpu", [(1, 30), (2, 5)]), ("thread", [(1, 35)])])
def test_counter_contexts_are_each_threads_own(save, scope, totals):
    readings = [(0, 1, 100), (10, 1, 130), (20, 2, 135)] + [(30, 1, 135)] * (scope == "thread")
    stream = packet(*[(ts, 0, tid, struct.pack("<Q", total)) for ts, tid, total in readings])
    path = save(tarred(metadata=metadata({"e": ""}, context=f"U64 _perf_{scope}_cycles;"), stream=stream))
    assert query(path, "select tid, sum(value) from hw_counter join thread using (utid) group by tid") == totals


def test_interrupts_nest_on_their_core_and_a_fork_makes_a_process(save):
    events = {"irq_softirq_entry": "U8 vec;", "irq_softirq_exit": "", "irq_handler_entry": "string name;",
              "irq_handler_exit": "", "sched_process_fork": "U8 parent_pid; U8 child_tid; U8 child_pid;",
              "sched_process_exec": "U8 tid; string filename;"}
    stream = packet((0, 0, 0, b"\3"), (2, 2, 0, b"eth0\0"), (5, 3, 0, b""), (10, 1, 0, b""), (20, 4, 0, b"\1\7\7"),
                    (30, 5, 7, b"\7/bin/ls\0"))
    path = save(tarred(metadata=metadata(events, "kernel"), stream=stream))
    assert query(path, "select name, dur, self_dur from slice") == [("Soft IRQ NET_RX", 10, 7), ("IRQ eth0", 3, 3)]
    assert query(path, "select name, start_ts from process where pid = 7") == [("ls", 20)]


@needs_elf
def test_functions_are_named_from_the_build_that_was_traced(save, tmp_path):
    source = save(b'void draw(int n) __asm__("_ZN4game4drawEi"); void draw(int n) {}', "a.c")
    subprocess.run(["cc", "-shared", "-Wl,--build-id=0xabcd1234", source, "-o", tmp_path / "game.so"], check=True)
    offset = int(re.search(r"(\w+) T _ZN", subprocess.check_output(["nm", tmp_path / "game.so"], text=True))[1], 16)
    events = {"lttng_ust_statedump:bin_info": "U32 _baddr; U32 _memsz; string _path;",
              "lttng_ust_statedump:build_id": "U32 _baddr; U8 _build_id[4];",
              "lttng_ust_cyg_profile_fast:func_entry": "U32 _addr;", "lttng_ust_cyg_profile_fast:func_exit": ""}
    base = struct.pack("<I", 1 << 20)
    for build, name in ("abcd1234", "game::draw(int)"), ("abcd9999", f"game.so+{offset:#x}"):
        stream = packet((0, 0, 1, base * 2 + b"/elsewhere/game.so\0"), (1, 1, 1, base + bytes.fromhex(build)),
                        (2, 2, 1, struct.pack("<I", (1 << 20) + offset)), (9, 3, 1, b""))
        path = save(tarred(metadata=metadata(events), stream=stream))
        assert query(path, "select name, dur from slice", "--symbols", tmp_path) == [(name, 7)]
    assert "is not the build that was traced" in value(path, "select message from health", "--symbols", tmp_path)
    assert "programs or libraries were not found" in prose("slices", path)
    assert "a folder that exists" in refusal("slices", path, "--symbols", tmp_path / "no", status=2)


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


@pytest.mark.parametrize("path", corpus("ctf/rec-small.tar.zst") + corpus("ctf/kernel-simple.tar.zst"))
def test_text_and_reals_agree_with_babeltrace(tmp_path, path):
    if not shutil.which("babeltrace2"):
        pytest.skip("it needs babeltrace2")
    subprocess.run(["tar", "--zstd", "-xf", path, "-C", tmp_path], check=True)
    text = subprocess.check_output(["babeltrace2", tmp_path], text=True)
    ours = [leaf for row in tables("events", tmp_path)["events"] for leaf in leaves(row["fields"])]
    theirs = [json.loads(quoted) for quoted in re.findall(r'= ("(?:[^"\\]|\\.)*")', text)]
    texts = [leaf for leaf in ours if isinstance(leaf, str)]
    # In place of an empty text, babeltrace 2.0 can print what an earlier event left in its buffer.
    assert len(texts) == len(theirs) > 0 and set(Counter(texts) - Counter(theirs)) <= {""}
    reals = [field for row in tables("events", tmp_path)["events"] for key, field in row["fields"].items()
             if key in ("load", "ratio")]
    assert sorted(reals) == pytest.approx(sorted(map(float, re.findall(r"(?:load|ratio) = ([^ ,]+)", text))), rel=1e-5)


def busy_cores(count):
    """Metadata as LTTng's, two streams, and each event as (ts, cpu, tid, job). A thread has a core for 37 events."""
    text = metadata({"app:job": "U16 _job; string _name;"}, context=" U32 _vpid;").replace(
        b"packet.context := struct {", b"packet.context := struct { %s timestamp_begin; %s timestamp_end;" %
        ((b"integer { size = 64; align = 8; }",) * 2))
    events = [(10 + 3 * i, i * i % 7 % 2, 1 + i * i % 7 % 2 + 2 * (i // 37 % 2), i) for i in range(count)]
    streams = [b"", b""]
    for cpu in 0, 1:
        own = [event for event in events if event[1] == cpu]
        for part in (own[first:first + 50] for first in range(0, len(own), 50)):
            body = b"".join(struct.pack("<BHIIH", 0, ts % 65536, tid, 9, job) + b"x" * (job % 3) + b"\0"
                            for ts, _, tid, job in part)
            streams[cpu] += struct.pack("<I2Q4I", 0xc1fc1fc1, part[0][0], part[-1][0], *[8 * (36 + len(body))] * 2, 0,
                                        cpu) + body
    return text, streams, events


@pytest.mark.parametrize("jobs", [1, 4])
def test_packets_that_other_cores_decode_are_merged_in_order(save, jobs):
    text, streams, events = busy_cores(60000)
    path = save(tarred(metadata=text, a=streams[0], b=streams[1]))
    assert query(path, "select e.ts - (select min(ts) - 10 from event), e.cpu, tid, field(e.id, 'job') from event e "
                 "join thread using (utid) order by e.id", "-j", jobs) == events
    assert query(path, "select tid, last_ts - first_ts from thread order by 1", "-j", jobs) == [
        (tid, max(times) - min(times)) for tid in range(1, 5) for times in [[e[0] for e in events if e[2] == tid]]]
    assert query(path, "select sum(count) from event_type", "-j", jobs) == [(60000,)]


def test_a_function_is_of_the_library_that_lay_there_then(save):
    text = b"""/* CTF 1.8 */ typealias integer { size = 64; } := u64; trace { byte_order = le; };
        stream { event.header := struct { u64 id, timestamp; }; event.context := struct { u64 _vtid, _vpid; }; };
        event { name = "lttng_ust_dl:dlopen"; id = 0; fields := struct { u64 _baddr, _memsz; string _path; }; };
        event { name = "lttng_ust_cyg_profile:func_entry"; id = 1; fields := struct { u64 _addr; }; };
        event { name = "lttng_ust_cyg_profile:func_exit"; id = 2; fields := struct { u64 _addr; }; };"""
    stream = b"".join(struct.pack("<6Q8s10Q", 0, ts, 5, 5, 0x1000, 0x1000, path, 1, ts + 1, 5, 5, 0x1100,
                                  2, ts + 2, 5, 5, 0x1100) for ts, path in [(1, b"/x/a.so"), (5, b"/x/b.so")])
    assert query(save(tarred(metadata=text, stream=stream)), "select name from slice") == [
        ("a.so+0x100",), ("b.so+0x100",)]


def timed_metadata(*contexts):
    """As LTTng's: a channel for each context, and packets that are numbered and tell their times."""
    text = "/* CTF 1.8 */ trace { byte_order = le; packet.header := struct { U32 magic; U32 stream_id; }; };"
    for id, context in enumerate(contexts):
        text += """stream { id = %d; event.header := struct { U32 timestamp; };
            event.context := struct { U32 _vtid; %s };
            packet.context := struct { U64 timestamp_begin; U64 timestamp_end; U32 content_size; U32 packet_size;
                                       U64 packet_seq_num; U64 events_discarded; }; };
            event { name = "e"; stream_id = %d; };""" % (id, context, id)
    return re.sub(r"\bU(\d+)", lambda match: U[int(match[1])], text).encode()


def timed_packet(number, events=None, channel=0, **wrong):
    start = 1000 + 100 * number
    body = b"".join(struct.pack("<II", ts, 1) + context for ts, context in events or [(start + 1, b"")])
    bits = 8 * (48 + len(body))
    fields = {"start": start, "end": start + 99, "content": bits, "size": bits, "number": number, "lost": 0, **wrong}
    return struct.pack("<IIQQIIQQ", 0xc1fc1fc1, channel, *fields.values()) + body


@pytest.mark.parametrize("packets, times", [
    ([timed_packet(0), timed_packet(1), timed_packet(2, start=0)], [1001, 1101]),
    ([timed_packet(0), timed_packet(1), timed_packet(2, lost=1 << 39)], [1001, 1101]),
    ([timed_packet(0), timed_packet(1, size=2 * 8 * 56), timed_packet(2), timed_packet(3)], [1001, 1201, 1301]),
    ([timed_packet(0, [(1001, b""), (0, b"")]), timed_packet(1)], [1001, 1101])])
def test_damage_is_not_taken_for_losses_or_for_time(save, packets, times):
    path = save(tarred(metadata=timed_metadata(""), stream=b"".join(packets)))
    assert (query(path, "select ts from event"), health(path)) == ([(ts,) for ts in times], {"damaged": 1})


def test_a_counter_on_two_channels_counts_once(save):
    def channel(id, times, base):
        return timed_packet(0, [(ts, struct.pack("<Q", base + 10 * ts)) for ts in times], id)
    path = save(tarred(metadata=timed_metadata(*["U64 _perf_thread_cycles;"] * 2), a=channel(0, [1001, 1030], 50000),
                       b=channel(1, [1010, 1020, 1090], 0)))
    assert value(path, "select sum(value) from hw_counter") == 800


def test_the_idle_thread_pairs_on_each_core_by_itself(save):
    def core(cpu, *times):
        whole = packet(*[(ts, id, 0, b"") for id, ts in enumerate(times)])
        return whole[:16] + struct.pack("<I", cpu) + whole[20:]
    path = save(tarred(metadata=metadata({"t_in": "", "t_out": ""}, "kernel"), a=core(0, 0, 10), b=core(1, 5, 30)))
    assert query(path, "select ts, dur, depth from slice", "--pair", "t_in:t_out") == [(0, 10, 0), (5, 25, 0)]


def shown(path):
    return re.findall(r"x=(\S+)", run("events", path).stdout)


def numbers(kind, size, *values):
    stream = packet(*[(ts, 0, 1, n.to_bytes(size, "little", signed=n < 0)) for ts, n in enumerate(values)])
    return metadata({"e": f"{kind} _x;"}), stream


@pytest.mark.parametrize("labels, values, texts", [
    ("low = 0 ... 5, odd = 3, odd = 5, odd = 3 ... 3, high = 5 ... 9", [0, 3, 5, 10],
     ["0(low)", "3(low|odd)", "5(low|odd|high)", "10"]),
    ("none = 0, read = 1, write = 2, run = 4, all = 7", [0, 5, 7, 9], ["0(none)", "5(read|run)", "7(all)", "9"]),
    ("one = 1, two, three, four", [5], ["5"])])
def test_a_value_has_all_its_labels(save, labels, values, texts):
    text, stream = numbers(f"enum : U8 {{ {labels} }}", 1, *values)
    assert shown(save(tarred(metadata=text, stream=stream))) == texts


def test_the_flags_of_a_bit_map_are_places_of_bits(save):
    kind = {"type": "fixed-length-bit-map", "length": 8, "byte-order": "little-endian",
            "flags": {"first": [[0, 0]], "middle": [[2, 4]], "ends": [[0, 0], [7, 7]]}}
    text = b"".join(b"\x1e" + json.dumps(fragment).encode() for fragment in [
        {"type": "preamble", "version": 2}, {"type": "data-stream-class"},
        {"type": "event-record-class", "name": "e", "payload-field-class": {
            "type": "structure", "member-classes": [{"name": "x", "field-class": kind}]}}])
    assert shown(save(tarred(metadata=text, stream=b"\x81\x10\x22"))) == ["129(first|ends)", "16(middle)", "34"]


@pytest.mark.parametrize("size, text", [(1, "0xfe"), (2, "0xfffe"), (4, "0xfffffffe"), (8, "0xfffffffffffffffe")])
def test_a_signed_number_in_hexadecimal_has_its_own_width(save, size, text):
    text_and_stream = numbers(f"integer {{ size = {8 * size}; signed = true; base = 16; }}", size, -2, 2)
    path = save(tarred(**dict(zip(["metadata", "stream"], text_and_stream))))
    assert (shown(path), query(path, "select field(id, 'x') from event")) == ([text, "0x2"], [(-2,), (2,)])


PROGRAM = {"lttng_ust_lib:load": "U32 _baddr; U32 _memsz; string _path;", "lttng_ust_lib:unload": "U32 _baddr;",
           "lttng_ust_cyg_profile:func_entry": "U32 _addr;", "lttng_ust_cyg_profile:func_exit": "U32 _addr;",
           "lttng_ust_statedump:start": "", "lttng_ust_statedump:bin_info": "U32 _baddr; U32 _memsz; string _path;",
           "lttng_ust_statedump:procname": "string _procname;"}
LOAD, UNLOAD, ENTRY, EXIT, DUMP, IMAGE, NAME = range(7)


def program(*events):
    """Events of thread 5 of process 5, each as its id and its fields, 10 ns apart."""
    return packet(*[(10 * i, id, 5, b"\5\0\0\0" + b"".join(
        struct.pack("<I", field) if isinstance(field, int) else field.encode() + b"\0" for field in fields))
        for i, (id, *fields) in enumerate(events)])


def program_trace(*events):
    return tarred(metadata=metadata(PROGRAM, context="U32 _vpid;"), stream=program(*events))


CALL = (ENTRY, 0x1900), (EXIT, 0x1900)


def program_seed():
    """For the fuzzer: dumps, loads and calls, with no tids."""
    run_of = (DUMP,), (IMAGE, 0x1000, 0x1000, "/liblttng-ust.so"), (NAME, "a"), (ENTRY, 1), (ENTRY, 2), (EXIT, 1)
    return metadata(PROGRAM, context="U32 _vpid;").replace(b"_vtid", b"_core") + b"\0" + program(
        *run_of, (EXIT, 2), (UNLOAD, 0x1000), (LOAD, 0x1000, 9, "/b"), *CALL, *run_of, (NAME, "b"))


@pytest.mark.parametrize("base, second", [(0x1000, "b.so+0x900"), (0x1800, "b.so+0x100")])
def test_a_library_may_come_back_to_its_place(save, base, second):
    first = (LOAD, 0x1000, 0x1000, "/a.so")
    path = save(program_trace(first, first, *CALL, (LOAD, base, 0x1000, "/b.so"), *CALL, first, *CALL,
                              (UNLOAD, 0x1000), first))
    assert query(path, "select name from slice") == [("a.so+0x900",), (second,), ("a.so+0x900",)]
    assert query(path, "select name, ts from module") == [("a.so", 0), ("b.so", 40), ("a.so", 70), ("a.so", 110)]


@pytest.mark.parametrize("name, base, processes", [("a", 0x8000, 1), ("b", 0x8000, 2), ("a", 0x9000, 2)])
def test_a_second_dump_is_of_a_new_process_only_if_it_differs(save, name, base, processes):
    def run_of(name, base):
        return (DUMP,), (IMAGE, 0x1000, 0x1000, f"/{name}"), (IMAGE, base, 9, "/liblttng-ust.so.1"), (NAME, name), *CALL
    path = save(program_trace(*run_of("a", 0x8000), *run_of(name, base)))
    assert query(path, "select s.name, upid, utid from slice s join thread using (utid)") == [
        ("a+0x900", 0, 0), (f"{name}+0x900", processes - 1, processes - 1)]
    assert query(path, "select first_ts from process") == [(0,), (60,)][:processes]


@pytest.mark.parametrize("second, processes", [("T1", 1), ("T2", 2)])
def test_traces_of_one_pid_are_of_one_process_if_it_registered_once(save, second, processes):
    files = {}
    for ts, registered in (1, "T1"), (9, second):
        files[f"{ts}/metadata"] = metadata({"e": ""}, f'ust"; vpid = 5; vpid_datetime = "{registered}')
        files[f"{ts}/stream"] = packet((ts, 0, 5, b""))
    assert query(save(tarred(**files)), "select count(distinct upid), count(distinct utid) from event join thread "
                 "using (utid)") == [(processes, processes)]


@pytest.mark.parametrize("between", [[(5, 0, 0, b"\7\7")], [(5, 2, 7, b"\7")]], ids=["fork", "exit"])
def test_a_fork_or_an_exit_alone_shows_that_a_pid_is_reused(save, between):
    events = {"sched_process_fork": "U8 child_tid; U8 child_pid;", "sched_process_exec": "U8 tid; string filename;",
              "sched_process_exit": "U8 tid;"}
    stream = packet((1, 1, 7, b"\7/cc\0"), *between, (9, 1, 7, b"\7/ld\0"))
    path = save(tarred(metadata=metadata(events, "kernel"), stream=stream))
    assert query(path, "select name from process where pid = 7") == [("cc",), ("ld",)]


def without_tids(events, *cores, context="_other"):
    streams = {f"core{cpu}": whole[:16] + struct.pack("<I", cpu) + whole[20:]
               for cpu, own in enumerate(cores) for whole in [packet(*own)]}
    return tarred(metadata=metadata(events).replace(b"_vtid", context.encode()), **streams)


def calls(*edges, thread=0):
    return [(ts, ENTRY if address > 0 else EXIT, thread, struct.pack("<I", abs(address))) for ts, address in edges]


def test_calls_without_tids_nest_only_if_they_can_be_one_threads(save):
    sql = "select ts, dur, self_dur, repaired from slice"
    moving = without_tids(PROGRAM, calls((0, 1), (30, -2)), calls((10, 2), (40, -1)))
    assert query(save(moving), sql) == [(0, 40, 20, 0), (10, 20, 20, 0)]
    cores = [(0, 1), (2, 2), (20, -2), (30, -1)], [(5, 2), (10, 3), (25, -3), (50, -2)]
    apart = [(0, 30, 12, 0), (2, 18, 18, 0), (5, 45, 30, 0), (10, 15, 15, 0)]
    assert query(save(without_tids(PROGRAM, *[calls(*core) for core in cores])), sql, "--strict") == apart
    one_core = sorted(calls(*cores[0], thread=8) + calls(*cores[1], thread=9))
    assert query(save(without_tids(PROGRAM, one_core, context="_pthread_id")), sql) == apart


def test_compilations_without_tids_pair_by_method(save):
    events = {"DotNETRuntime:MethodJittingStarted_V1": "U64 _MethodID;",
              "DotNETRuntime:MethodLoadVerbose_V1": "U64 _MethodID; U32 _MethodFlags;"}
    cores = [[(start, 0, 0, struct.pack("<Q", id)), (end, 1, 0, struct.pack("<QI", id, 8))]
             for id, start, end in [(1, 0, 20), (2, 5, 50), (3, 10, 12)]]
    assert query(save(without_tids(events, *cores)), "select ts, dur, self_dur from jit") == [
        (0, 20, 20), (5, 45, 45), (10, 2, 2)]


def test_waits_and_throws_without_tids_may_overlap(save):
    events = {"DotNETRuntime:ContentionStart_V1": "",
              "DotNETRuntime:ContentionStop_V1": "floating_point { exp_dig = 11; mant_dig = 53; } _DurationNs;",
              "DotNETRuntime:ExceptionThrown_V1": "string _ExceptionType;", "DotNETRuntime:ExceptionCatchStart": ""}
    cores = [[(start, 0, 0, b""), (end, 1, 0, struct.pack("<d", end - start)), (100 + start, 2, 0, name + b"\0"),
              (100 + end, 3, 0, b"")] for name, start, end in [(b"A", 0, 30), (b"B", 5, 12), (b"C", 8, 50)]]
    path = save(without_tids(events, *cores))
    assert query(path, "select ts, dur from contention") == [(0, 30), (5, 7), (8, 42)]
    assert query(path, "select type, caught, dispatch_dur from exception") == [("A", 1, 30), ("B", 1, 7), ("C", 1, 42)]


def test_one_pid_in_two_containers_is_two_processes(save):
    stream = packet(*[(ts, id, 1, struct.pack("<IIH", 1, space, 1) + b"\0" * (id == 0))
                      for ts, id, space in [(0, 0, 4026532001), (10, 0, 4026532002), (15, 1, 4026532001),
                                            (40, 1, 4026532002)]])
    path = save(tarred(metadata=metadata(JOBS, context="U32 _vpid; U32 _pid_ns;"), stream=stream))
    assert query(path, "select ts, dur, pid, tid, upid from slice join thread using (utid) join process using (upid)",
                 "--pair", "job_begin:job_end") == [(0, 15, 1, 1, 0), (10, 30, 1, 1, 1)]
