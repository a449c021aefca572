"""Small files in which a few bytes stand for many. Each is read, or refused, under a cap on memory and time."""
import gzip
import json
import struct

import pytest

from archives import tarred
from capture import Capture
from etl import machine
from harness import run
from nettrace import varuint
from protobuf import message as m, packed
from test_chrome import event
from test_limits import cap, refused, switch

DOUBLED = "".join(f"typealias struct {{ t{i} a, b; }} := t{i + 1};" for i in range(14))


def ctf(text, stream=b"", leaf="u8"):
    head = f"/* CTF 1.8 */ typealias integer {{ size = 8; }} := u8; typealias {leaf} := t0;"
    return tarred(metadata=f"{head} {DOUBLED} trace {{ byte_order = le; }}; {text}".encode(), stream=stream)


def as_json(value):
    return json.dumps(value).encode()


def contexts_of_one_name():
    a, b = ",".join("a" * 32000), ",".join("b" * 32000)
    return ctf(f"stream {{ event.context := struct {{ u8 {a}; }}; }}; event {{ fields := struct {{ u8 {b}; }}; }};",
               bytes(64000))


def manifest_with_entities():
    names = "abcdef"
    entities = "".join(f'<!ENTITY {outer} "{f"&{inner};" * 10}">' for inner, outer in zip(names, names[1:]))
    xml = (f"""<!DOCTYPE m [<!ENTITY a "<data count='x'/>">{entities}]>"""
           '<m><event value="1" template="t"/><template tid="t">&f;&f;&f;</template></m>')
    t, guid = machine(), "11111111-2222-3333-4444-555555555555"
    t.event(1, guid, 65534, struct.pack("<4BHH", 1, 1, 0, 0x5b, 1, 0) + xml.encode())
    t.event(5, guid, 1)
    return t


def contexts_on_one_thread():
    t = Capture()
    for i in range(2000):
        t.id(t.contexts, f"T{i}")
        t.os_threads[f"T{i}"] = 7
    t.zone(1, 2, "z", thread="T0")
    for i in range(20000):
        t.switch(10 + i, 7 + i % 2, 8 - i % 2)
    return t


def stack_of_two_processes(count=200_000):
    def block(kind, body):
        return struct.pack("<I", kind << 24 | len(body)) + body

    def sized(body):
        return struct.pack("<H", len(body)) + body
    rows = b"\x0d\1\1\1\1" + b"".join(b"\4" + varuint(2 - i % 2) + b"\1" for i in range(count))
    return (b"Nettrace" + struct.pack("<III", 0, 6, 0) +
            block(1, struct.pack("<8HQQII", 2024, 1, 1, 1, 0, 0, 0, 0, 0, 10**9, 8, 0)) +
            block(3, b"\0\0" + sized(b"\1\1P\1\1E\0\0\0\0")) +
            block(6, sized(b"\1\2\x0a\3\x0a") + sized(b"\2\2\x14\3\x14")) +
            block(5, struct.pack(f"<III{count}Q", 1, 1, 8 * count, *range(4096, 4096 + count))) +
            block(2, struct.pack("<HHQQ", 20, 1, 0, 0) + rows) + block(0, b""))


def mangled_name():
    doublings = "".join(f"S0_IS{digit}_S{digit}_E" for digit in "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")
    return f"app 1 1.0: 1 cycles:\n\t1000 _Z1fI1AIiiE{doublings}Evv (/a)\n\n".encode()


def frames_of_one_mapping(count=100_000):
    interned = m(f19=m(f1=1, f7=packed(*[9] * count)), f6=m(f1=1, f3=1, f4=5), f7=m(f1=1, f2=packed(*[1] * count)))
    return m(f1=[m(f10=1, f8=5, f13=1, f12=interned, f66=m(f1=0, f2=1, f3=1, f4=1))])


def hitches(count=9000):
    return as_json([event("X", "F", 100_000 * i, dur, pid=pid, tid=pid)
                    for pid in range(1, count) for i, dur in enumerate((1000, 1000, 50000))])


def many_names(count=60_000):
    return as_json([one for start in (0, 10**6) for one in [event("X", "top", start, 3 * count + start // 10**6)] +
                    [event("X", f"n{i:05}", start + 2 * i + 1, 1) for i in range(count)]])


READ = {
    "info": [contexts_of_one_name, manifest_with_entities,
             lambda: b"1.000000000,5,,a/" + b"," * 60000 + b"\n",
             lambda: b"[\n" + b'{"ph":"X","args":{\n' * 100_000],
    "top": [mangled_name, frames_of_one_mapping,
            lambda: m(f1=m(f1=1, f2=2), f2=m(f1=packed(*[1] * 4000), f2=1), f4=m(f1=1, f4=[m(f1=1)] * 4000),
                      f5=m(f1=1, f2=3), f6=["", "samples", "count", "f"])],
    "threads": [contexts_on_one_thread],
    "events --limit 1": [stack_of_two_processes],
    "slices": [lambda: as_json([event("C", "n" * 100_000, 1, args=dict.fromkeys(range(10000), 1))]),
               lambda: gzip.compress(as_json([event("X", "word " * 3_000_000, 0, 1)]))],
    "cores --format csv": [lambda: b"# tracer: nop\n" + b"".join(
        switch(start + i, 0, i + 1, i + 2).replace(b"=R", b"=S") for start in (1, 4900) for i in range(40))],
    "report": [lambda: "".join(f"{second}.000000000,5,,c{i},1000,100.00,,\n"
                               for second in (1, 4900) for i in range(200)).encode()],
    "report --frame-slice F": [hitches],
    "why --format json": [many_names],
    "query --sql select/**/name,dur/**/from/**/slice": [
        lambda: as_json([event("X", "n" * 1_000_000, 0, 1)] + [event("X", "a", i + 1, 1) for i in range(2000)])],
}


@pytest.mark.parametrize("words, content", [(words, content) for words in READ for content in READ[words]])
def test_it_is_read(save, words, content):
    command, *options = words.split()
    assert 0 < len(run(command, save(content()), *options, preexec_fn=cap).stdout) < 50e6


@pytest.mark.parametrize("content, message", [
    (lambda: ctf("stream { event.context := t14; };" + "event { };" * 2000), "over 16 fields for each byte"),
    (lambda: ctf("stream { event.context := t14; };" * 200), "over 16 fields for each byte"),
    (lambda: ctf("stream { event.context := t14; }; event { };", leaf="struct { }"), "over 256 empty fields"),
    (lambda: b"System,," + b"x" * 60000 + b"\nDate,Time,EXEC" + b",a" * 30000 + b"\n", "no whole reading"),
    (lambda: b"Date,Time,EXEC\nSystem,," + b"".join(b"SKT%d," % i for i in range(150_000)) + b"\nDate,Time,EXEC" +
     b",a" * 150_000 + b"\n", "no whole reading"),
    (lambda: gzip.compress(tarred(**{f"f{i}": b"" for i in range(50_001)})), "at most 50000 files"),
])
def test_it_is_refused(save, content, message):
    assert message in refused("info", save(content()))


def test_a_deep_stack_that_changed(save):
    chain = ";".join(f"f{i}" for i in range(20000))
    runs = [save(f"{chain};x {a}\ny;x {b}\n".encode(), name) for name, a, b in (("a", 10**5, 1), ("b", 1, 10**5))]
    assert json.loads(run("diff", *runs, "--format", "json", preexec_fn=cap).stdout)["changes"][0]["change"] != 0


def test_a_metric_that_never_ends(save):
    endless = "x=with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n"
    path = save(as_json([event("X", "a", 0, 1)]))
    assert "too many steps" in refused("baseline", path, "--name", "a", "--metric", endless, status=2)
