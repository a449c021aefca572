"""Times Weft beside `trace-cmd report` on a generated trace.dat, in which threads take turns on eight cores."""
import struct
import subprocess
from pathlib import Path

from formats import FULL_LOAD, Case, measure
from inputs import CACHE
from timing import rows

CORES, PAGES_A_CORE, PAGE_BYTES, TURNS_A_PAGE, STEP_NS = 8, 8000, 4096, 16, 5000
CLOCK_OPTION = 4
FORMATS = {
    "sched_switch": [("char prev_comm[16]", 16), ("pid_t prev_pid", 4), ("int prev_prio", 4), ("long prev_state", 8),
                     ("char next_comm[16]", 16), ("pid_t next_pid", 4), ("int next_prio", 4)],
    "sched_waking": [("char comm[16]", 16), ("pid_t pid", 4), ("int prio", 4), ("int target_cpu", 4)],
    "sys_enter": [("long id", 8), ("unsigned long args[6]", 48)],
    "sys_exit": [("long id", 8), ("long ret", 8)],
    "sched_stat_runtime": [("char comm[16]", 16), ("pid_t pid", 4), ("u32 runtime", 4)]}
COMMON = [("unsigned short common_type", 2), ("unsigned char common_flags", 1),
          ("unsigned char common_preempt_count", 1), ("int common_pid", 4)]


def counted(text: str) -> bytes:
    return struct.pack("<Q", len(text)) + text.encode()


def field_lines(fields: list[tuple[str, int]], offset: int = 0) -> str:
    lines = ""
    for field, size in fields:
        lines += f"\tfield:{field};\toffset:{offset};\tsize:{size};\tsigned:0;\n"
        offset += size
    return lines


def format_text(name: str) -> str:
    own = [field.split()[-1].split("[")[0] for field, _ in FORMATS[name] if "args" not in field]
    specs = " ".join(f"{field}=%{'s' if 'comm' in field else 'd'}" for field in own)
    return (f"name: {name}\nID: {1 + list(FORMATS).index(name)}\nformat:\n{field_lines(COMMON)}\n"
            f"{field_lines(FORMATS[name], 8)}\nprint fmt: \"{specs}\", {', '.join('REC->' + field for field in own)}\n")


def entry(name: str, tid: int, codes: str, *values: int | bytes) -> bytes:
    record = struct.pack(f"<HHi{codes}", 1 + list(FORMATS).index(name), 0, tid, *values)
    return struct.pack("<I", STEP_NS << 5 | len(record) // 4) + record


def entries(cpu: int) -> bytes:
    """The same for each page of a core: every thread makes a system call, wakes the next, and sleeps."""
    tids = [1000 + 100 * cpu + turn % TURNS_A_PAGE for turn in range(TURNS_A_PAGE + 1)]
    return b"".join(
        entry("sys_enter", tid, "q48x", 1) + entry("sys_exit", tid, "qq", 1, 0)
        + entry("sched_waking", tid, "16siii", b"worker", after, 120, cpu)
        + entry("sched_stat_runtime", tid, "16siI", b"worker", tid, STEP_NS)
        + entry("sched_switch", tid, "16siiq16sii", b"worker", tid, 120, 1, b"worker", after, 120)
        for tid, after in zip(tids, tids[1:]))


def generated() -> Path:
    trace = CACHE / "turns.dat"
    if trace.exists():
        return trace
    page_format = field_lines([("u64 timestamp", 8), ("local_t commit", 8), ("char data", PAGE_BYTES - 16)])
    head = (b"\x17\x08\x44tracing6\0\0\x08" + struct.pack("<I", PAGE_BYTES) + b"header_page\0" + counted(page_format)
            + b"header_event\0" + counted("#\n") + struct.pack("<II", 0, 1) + b"sched\0"
            + struct.pack("<I", len(FORMATS)) + b"".join(counted(format_text(name)) for name in FORMATS)
            + struct.pack("<IIQI", 0, 0, 0, CORES) + b"options  \0" + struct.pack("<HIH", CLOCK_OPTION, 0, 0)
            + b"flyrecord\0")
    core_bytes = PAGES_A_CORE * PAGE_BYTES
    head += b"".join(struct.pack("<QQ", PAGE_BYTES + cpu * core_bytes, core_bytes) for cpu in range(CORES))
    head += counted("[local]\n")
    with trace.open("wb") as out:
        out.write(head.ljust(PAGE_BYTES, b"\0"))
        for cpu in range(CORES):
            body = entries(cpu)
            for page in range(PAGES_A_CORE):
                ts = 10**9 + page * TURNS_A_PAGE * len(FORMATS) * STEP_NS + 600 * cpu
                out.write((struct.pack("<QQ", ts, len(body)) + body).ljust(PAGE_BYTES, b"\0"))
    return trace


def dat(weft: str) -> bool:
    trace, packed = generated(), CACHE / "turns-zstd.dat"
    if not packed.exists():
        subprocess.run(["trace-cmd", "convert", "-i", trace, "-o", packed, "--file-version", "7",
                        "--compression", "zstd"], check=True, capture_output=True)

    def has_all_switches() -> bool:
        return bool(rows(weft, "query", trace, "--sql", "select count(*) as n from sched")[0]["n"]
                    == CORES * PAGES_A_CORE * TURNS_A_PAGE)

    cases = [Case(["info"], peer=["trace-cmd", "report", "-i"], least_speedup=3, is_right=has_all_switches),
             Case(["threads"]), Case(["report"]), Case(FULL_LOAD)]
    return all([measure(weft, trace, cases), measure(weft, packed, [Case(["threads"])], trace)])
