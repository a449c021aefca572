"""Input that is meant to hurt. Each run has a cap on its memory and on its time."""
import gzip
import json
import os
import re
import resource
import signal
import struct
import subprocess

import pytest

import test_ctf
from archives import tarred, zipped, zstd
from harness import EXAMPLE, IS_SANITIZED, ROOT, WEFT, needs_linux, query, refusal, run

EVENT = '{"ph":"X","name":"%s","pid":1,"tid":1,"ts":%d,"dur":1,"args":{"a":%s}}'
SMALL = f"[{EVENT % ('a', 0, 1)}]".encode()
COMMANDS = re.findall(r"^## (?!record|view|mcp|watch|merge|check|baseline|diff|query|export)(\w+)$",
                      (ROOT / "docs/commands.md").read_text(), re.M)


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (100, 100) if IS_SANITIZED else (10, 10))
    if IS_SANITIZED:  # it reserves more address space than any limit allows
        os.environ["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":hard_rss_limit_mb=2000"
    else:
        resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))


def refused(*words, status=3):
    return refusal(*words, status=status, preexec_fn=cap)


def switch(seconds, cpu, old, new):
    return (f"w-{old} [{cpu:03}] d..2. {seconds}.000000: sched_switch: prev_comm=w prev_pid={old} prev_prio=120 "
            f"prev_state=R ==> next_comm=w next_pid={new} next_prio=120\n").encode()


def test_archives_may_nest_eight_deep(save):
    content = SMALL
    for wrap in [gzip.compress, zstd, lambda inner: zipped(a=inner), lambda inner: tarred(a=inner)] * 2:
        content = wrap(content)
    assert query(save(content), "select name from slice") == [("a",)]
    assert "archives nest more than 8 deep" in refused("info", save(gzip.compress(content)))


def test_a_bomb_is_refused(save):
    layer = zstd(bytes(64 << 20))
    assert "unpacks to over 2000 times its size" in refused("info", save(zstd(layer * 1000)))
    assert "unpacks to over 2000 times its size" in refused("info", save(zstd(tarred(**dict.fromkeys("abcd", layer)))))


def test_a_name_may_have_16_mib(save):
    path = save(f"[{EVENT % ('n' * (16 << 20), 0, 1)}]".encode())
    assert query(path, "select length(name) from slice") == [(16 << 20,)]
    path = save(f"[{EVENT % ('n' * (17 << 20), 0, 1)}]".encode())
    assert f"{path}: it has a name or a message of 17.8 MB" in refused("slices", path)


@pytest.mark.parametrize("opening, closing", [("[", "]"), ('{"a":', "}")])
def test_json_may_nest_to_any_depth(save, opening, closing):
    deep = opening * 1_000_000 + "1" + closing * 1_000_000
    path = save(f"[{EVENT % ('a', 0, deep)},{EVENT % ('b', 5, 1)}]".encode())
    for words in ["report"], ["slices"], ["export", "--to", "chrome", "-o", path.with_suffix(".json")]:
        run(words[0], path, *words[1:], preexec_fn=cap)
    assert query(path, "select name, length(extract_arg(arg_set_id, 'a')) > 0 from slice") == [("a", 1), ("b", 1)]


def test_types_may_nest_only_so_deep(save):
    def trace(depth):
        text = test_ctf.metadata({"e": "struct {" * depth + "U8 a;" + "} s;" * depth})
        return save(tarred(metadata=text, stream=test_ctf.packet((1, 0, 1, b"\7"))))
    assert query(trace(20), "select count(*) from event") == [(1,)]
    assert "types nest too deeply" in refused("info", trace(100_000))


def test_types_that_double_at_each_level_are_refused(save):
    types = "struct t0 { U8 a; };" + "".join(f"struct t{i + 1} {{ struct t{i} a; struct t{i} b; }};" for i in range(28))
    text = test_ctf.metadata({"e": types + "struct t28 all;"})
    assert "over 65536 fields" in refused("info", save(tarred(metadata=text, stream=test_ctf.packet((1, 0, 1, b"")))))


def test_a_core_past_the_limit_is_damage(save):
    text, stream = test_ctf.kernel()
    path = save(tarred(metadata=text, stream=stream[:16] + struct.pack("<I", 60000) + stream[20:]))
    assert "a core past the limit" in refused("cores", path, "--strict")


def test_too_many_intervals_are_refused(save):
    path = save(b"# tracer: nop\n" + switch(1, 0, 1, 2) + switch(2, 0, 2, 1))
    assert "the most is 2,000,000" in refused("gc", EXAMPLE, "--interval", "1ns", status=2)
    assert "the most is 2,000,000" in refused("cores", path, "--interval", "1ns", status=2)
    assert "the most is 2,000,000" in refused("query", path, "--sql", "select * from core_interval(1)", status=2)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("form", ["text", "json"])
def test_a_tiny_trace_of_many_cores_and_years_is_quick(save, command, form):
    for seconds in 4000, 100_000_000:
        lines = switch(1, 0, 1, 2) + switch(1, 8191, 3, 4) + switch(seconds, 0, 2, 1) + switch(seconds, 8191, 4, 3)
        assert len(run(command, save(b"# tracer: nop\n" + lines), "--format", form, preexec_fn=cap).stdout) < 100e6


@pytest.mark.parametrize("words", [["events"], ["export", "--to", "chrome"], ["query", "--sql", "select * from event"]])
@needs_linux
def test_a_closed_pipe_ends_quietly_and_a_failed_write_is_told(words):
    command = [WEFT, words[0], EXAMPLE, *words[1:]]
    for handling in signal.SIG_DFL, signal.SIG_IGN:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, restore_signals=False,
                              preexec_fn=lambda: signal.signal(signal.SIGPIPE, handling)) as process:
            process.stdout.read(10)
            process.stdout.close()
            assert (process.stderr.read(), process.wait()) == (b"", -signal.SIGPIPE)
    with open("/dev/full", "w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 3 and "No space left" in done.stderr


@pytest.mark.parametrize("words", [["--version"], ["--help"], ["tables"], ["info", EXAMPLE]])
def test_even_a_short_write_that_fails_is_told(words):
    with open("/dev/full", "w") as full:
        done = subprocess.run([WEFT, *words], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 3 and "No space left" in done.stderr


@needs_linux
def test_an_input_that_shrinks_is_an_error(save):
    path = save(gzip.open(EXAMPLE).read())
    with subprocess.Popen([WEFT, "events", path], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(10)
        os.truncate(path, 0)
        assert b"an input was cut" in process.communicate()[1] and process.returncode == 3


@pytest.mark.parametrize("locale", ["C", "POSIX", "tr_TR.ISO-8859-9", "nonsense"])
@pytest.mark.parametrize("name", ["a b 'c'", "трасса 跟踪 🧵", "-dash",
                                  pytest.param(os.fsdecode(b"latin \xe9"), marks=needs_linux)])
def test_any_path_works_in_any_locale(tmp_path, name, locale):
    (tmp_path / name).write_bytes(zipped(**{"члены/a b": SMALL}))
    options = {"cwd": tmp_path, "env": {**os.environ, "LC_ALL": locale}}
    run("export", "--to", "weft", f"--output={name}.out", "--", name, **options)
    said = run("query", "--format=json", "--sql=select path from source", "--", f"{name}.out", **options).stdout
    assert json.loads(said)["rows"] == [{"path": os.fsencode(name).decode(errors="replace") + "!члены/a b"}]


def test_the_manual_has_every_limit():
    declared = set(re.findall(r"^    (LIMIT_\w+)", (ROOT / "src/base/limits.h").read_text(), re.M))
    assert set(re.findall(r"LIMIT_\w+", (ROOT / "docs/limits.md").read_text())) == declared


def test_members_after_a_damaged_header_of_a_tar_file_are_read(save):
    content = bytearray(tarred(a=SMALL, b=SMALL, c=SMALL.replace(b'"a"', b'"c"')))
    content[content.index(b"b" + bytes(99))] ^= 1
    assert query(save(content), "select substr(path, -1) from source") == [("a",), ("c",)]
    assert "cannot be read whole" in refused("info", save(content), "--strict")


def test_a_wrong_checksum_in_a_zip_file_loses_nothing(save):
    content = bytearray(zipped(a=SMALL))
    for offset in 14, content.index(b"PK\1\2") + 16:
        content[offset] ^= 1
    assert query(save(content), "select name from slice") == [("a",)]
    assert "CRC" in refused("info", save(content), "--strict")


@needs_linux
def test_no_room_for_what_sql_sorts_is_not_a_wrong_statement():
    sql = "with recursive n(i) as (select 1 union all select i + 1 from n limit 1e6) select i from n order by -i"
    assert "TMPDIR" in refusal("query", ROOT / "examples/calls.bin", "--sql", sql, status=3,
                               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
