"""Builds trace-cmd's trace.dat, as trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5) describe it."""
import struct
import zlib

from archives import zstd

DATE, CORE_STATS, BUFFER, CLOCK, UNAME, OFFSET, CORE_COUNT, TICK_RATE, TEXT_BUFFER = 1, 2, 3, 4, 5, 7, 8, 14, 22
PADDING, TIME_EXTEND, TIME_STAMP = 29, 30, 31
STATES_3_10 = "SDTtZXxKWP"
STATES_4_9 = "SDTtZXxKWPNn"
STATES_6_1 = "SDTtXZPI"
COMMON = "unsigned short common_type, unsigned char common_flags, unsigned char common_preempt_count, int common_pid"
WAKE = "char comm[16], pid_t pid, int prio, int target_cpu"

# Each has its system, its fields, and how it is printed where that is not `name=value` for each.
FORMATS = {
    "function": ("ftrace", "unsigned long ip, unsigned long parent_ip"),
    "funcgraph_entry": ("ftrace", "unsigned long func, int depth"),
    "funcgraph_exit": ("ftrace", "unsigned long func, int depth, unsigned int overrun, u64 calltime, u64 rettime"),
    "kernel_stack": ("ftrace", "int size, unsigned long caller[]", '"%d", REC->size'),
    "print": ("ftrace", "unsigned long ip, char buf[]", '"%ps: %s", (void *)REC->ip, REC->buf'),
    "bprint": ("ftrace", "unsigned long ip, const char * fmt, u32 buf[]", '"%ps: %s", (void *)REC->ip, REC->fmt'),
    "bputs": ("ftrace", "unsigned long ip, const char * str", '"%ps: %s", (void *)REC->ip, REC->str'),
    "sched_switch": ("sched", "char prev_comm[16], pid_t prev_pid, int prev_prio, long prev_state, "
                              "char next_comm[16], pid_t next_pid, int next_prio"),
    "sched_waking": ("sched", WAKE),
    "sched_blocked_reason": ("sched", "pid_t pid, void * caller, u8 io_wait",
                             '"pid=%d iowait=%d caller=%pS", REC->pid, REC->io_wait, REC->caller'),
    "sched_process_exit": ("sched", "char comm[16], pid_t pid, int prio"),
    "task_newtask": ("task", "pid_t pid, char comm[16], unsigned long clone_flags",
                     '"pid=%d comm=%s clone_flags=%lx", REC->pid, REC->comm, REC->clone_flags'),
    "cpu_frequency": ("power", "u32 state, u32 cpu_id"),
    "clock_set_rate": ("power", "__data_loc char[] name, u64 state, u64 cpu_id"),
    "thermal_temperature": ("thermal", "__rel_loc char[] thermal_zone, int id, int temp"),
    "sys_enter": ("raw_syscalls", "long id, unsigned long args[6]", '"NR %ld (%lx)", REC->id, REC->args[0]'),
    "sys_exit": ("raw_syscalls", "long id, long ret", '"NR %ld = %ld", REC->id, REC->ret'),
    "tracing_mark_write": ("dpu", "char type, int pid, __data_loc char[] name, int value",
                           '"%c|%d|%s|%d", REC->type, REC->pid, __get_str(name), REC->value'),
    "loads": ("custom", "short small, __data_loc u32[] each, u16 pair[2]", '"small=%d", REC->small')}
IDS = {name: 300 + i for i, name in enumerate(FORMATS)}


def rounded_up(size, unit):
    return -(-size // unit) * unit


class TraceDat:
    def __init__(self, version=6, order="<", long=8, page=4096, compression="none", cores=2, states=STATES_6_1,
                 preempted=None):
        self.version, self.order, self.long, self.page, self.compression = version, order, long, page, compression
        self.cores, self.states, self.clock, self.latency = cores, states, "local", None
        self.preempted = preempted
        self.symbols, self.printk, self.names, self.options = {}, {}, {}, []
        self.buffers = {"": {}}  # by instance and core: pages, each [time, entries, lost, time of its last entry]

    def pack(self, codes, *values):
        return struct.pack(self.order + codes.replace("L", "Q" if self.long == 8 else "I"), *values)

    def counted(self, code, content):
        return self.pack(code, len(content)) + content

    def fields(self, declarations):
        """Gives the declaration, name, offset, size and struct code of each, aligned as C does."""
        long = "q" if self.long == 8 else "i"
        codes = {"char": "b", "u8": "B", "short": "h", "u16": "H", "int": "i", "pid_t": "i", "u32": "I", "u64": "Q",
                 "long": long, "*": long.upper()}
        offset = 0
        for declaration in f"{COMMON}, {declarations}".split(", "):
            *kind, last = declaration.split()
            name, _, count = last.rstrip("]").partition("[")
            code = "I" if "_loc" in kind[0] else codes[kind[-1]].upper() if "unsigned" in kind else codes[kind[-1]]
            width = struct.calcsize(code)
            offset, size = rounded_up(offset, width), width * int(count or "[" not in last)
            yield declaration, name, offset, size, code
            offset += size

    def format(self, name):
        _, declarations, *printed = FORMATS[name]
        fields = list(self.fields(declarations))
        lines = [f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:{int(code.islower())};\n"
                 for declaration, _, offset, size, code in fields]
        specs, values = [], []
        for declaration, field, _, size, code in fields[4:]:
            specs.append(f"{field}=" + ("%s" if "char" in declaration or field == "prev_state" else
                                        "%lld" if size == 8 else "%d"))
            values.append(f"__get_str({field})" if "__data_loc" in declaration else
                          f"__get_rel_str({field})" if "__rel_loc" in declaration else f"REC->{field}")
        if name == "sched_switch":
            spelling = "0x{:08x}" if self.states == STATES_6_1 else "{}"
            flags = ", ".join(f'{{ {spelling.format(1 << i)}, "{letter}" }}' for i, letter in enumerate(self.states))
            bits = f"REC->prev_state & ({1 << len(self.states)}-1)"
            values[3] = f'{bits} ? __print_flags({bits}, "|", {flags}) : "R"'
            if self.preempted:
                specs[3] += "%s"
                values[3] += f', REC->prev_state & {self.preempted} ? "+" : ""'
        printed = printed[0] if printed else f'"{" ".join(specs)}", {", ".join(values)}'
        return self.counted("Q", f"name: {name}\nID: {IDS[name]}\nformat:\n{''.join(lines[:4])}\n{''.join(lines[4:])}\n"
                                 f"print fmt: {printed}\n".encode())

    def record(self, name, tid, values, flags):
        fields = list(self.fields(FORMATS[name][1]))
        body, tail, end = b"", b"", fields[-1][2] + fields[-1][3]
        values = [IDS[name], flags, 0, tid, *values]
        for (declaration, _, offset, size, code), value in zip(fields, values, strict=True):
            if isinstance(value, str):
                value = value.encode() + b"\0"
            elif not isinstance(value, bytes):
                value = self.pack(code * len(value), *value) if isinstance(value, list) else self.pack(code, value)
            if "_loc" in declaration:
                place = end + len(tail) - (offset + 4 if "__rel_loc" in declaration else 0)
                tail, value = tail + value, self.pack("I", len(value) << 16 | place)
            body = body.ljust(offset, b"\0") + value.ljust(size, b"\0")
        return (body + tail).ljust(rounded_up(len(body + tail), 4), b"\0")

    def word(self, kind, delta):
        return self.pack("I", delta << 5 | kind if self.order == "<" else kind << 27 | delta)

    def new_page(self, ts, cpu, lost=0, instance=""):
        """`lost` is the number of events lost before it, or None if that is not known."""
        self.buffers.setdefault(instance, {}).setdefault(cpu, []).append([ts, b"", lost, ts])

    def entry(self, ts, cpu, kind, body, instance="", is_absolute=False):
        pages = self.buffers.get(instance, {}).get(cpu)
        if not pages or len(pages[-1][1]) + len(body) + 36 > self.page:
            self.new_page(ts, cpu, instance=instance)
        page = self.buffers[instance][cpu][-1]
        delta = ts % (1 << 59) if is_absolute else ts - page[3]
        if is_absolute or delta >> 27:
            page[1] += self.word(TIME_STAMP if is_absolute else TIME_EXTEND, delta % (1 << 27))
            page[1] += self.pack("I", delta >> 27)
            delta = 0
        page[1] += self.word(kind, delta) + body
        page[3] = ts

    def event(self, ts, cpu, tid, name, *values, flags=0, **where):
        record = self.record(name, tid, values, flags)
        if len(record) <= 112:
            self.entry(ts, cpu, len(record) // 4, record, **where)
        else:
            self.entry(ts, cpu, 0, self.pack("I", len(record) + 4) + record, **where)

    def switch(self, ts, cpu, tid, state, to_tid, **where):
        name, to_name = (self.names.get(each, f"swapper/{cpu}") for each in (tid, to_tid))
        self.event(ts, cpu, tid, "sched_switch", name, tid, 120, state, to_name, to_tid, 120, **where)

    def discarded(self, ts, cpu):
        self.entry(ts, cpu, PADDING, self.pack("I", 12) + b"\xee" * 8)

    def pages(self, pages):
        """The kernel sets the flags of a loss through an `int`, so their sign fills a `long`."""
        return b"".join(
            (self.pack("QL", ts, (len(entries) | (0 if lost == 0 else -1 << 31 | bool(lost) << 30)) % 256 ** self.long)
             + entries + (self.pack("L", lost) if lost else b"")).ljust(self.page, b"\0")
            for ts, entries, lost, _ in pages)

    def parts(self):
        page = (f"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
                f"\tfield: local_t commit;\toffset:8;\tsize:{self.long};\tsigned:1;\n"
                f"\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
                f"\tfield: char data;\toffset:{8 + self.long};\tsize:{self.page - 8 - self.long};\tsigned:1;\n")
        systems = {}
        for name, (system, *_) in FORMATS.items():
            systems.setdefault(system, []).append(self.format(name))
        listed = {system: self.pack("I", len(formats)) + b"".join(formats) for system, formats in systems.items()}
        return [b"header_page\0" + self.counted("Q", page.encode()) + b"header_event\0" + self.counted("Q", b"#\n"),
                listed.pop("ftrace"),
                self.pack("I", len(listed)) + b"".join(f"{name}\0".encode() + rest for name, rest in listed.items()),
                self.counted("I", "".join(f"{at:x} T {name}\n" for name, at in self.symbols.items()).encode()),
                self.counted("I", "".join(f'0x{at:x} : "{text}"\n' for at, text in self.printk.items()).encode()),
                self.counted("Q", "".join(f"{tid} {name}\n" for tid, name in self.names.items()).encode())]

    def option(self, kind, body):
        return self.pack("H", kind) + self.counted("I", body.encode() + b"\0" if isinstance(body, str) else body)

    def align(self, file):
        file += bytes(-len(file) % self.page)

    def version_6(self, file):
        file += b"".join(self.parts()) + self.pack("I", self.cores) + b"options  \0"
        file += b"".join(self.option(*option) for option in [*self.options, (CLOCK, b"")])
        links = {}
        for instance in list(self.buffers)[1:]:
            links[instance] = len(file) + 6
            file += self.option(BUFFER, bytes(8) + f"{instance}\0".encode())
        file += bytes(2)
        if self.latency:
            file += b"latency  \0" + self.latency.encode()
            return
        for instance, cores in self.buffers.items():
            if instance:
                file[links[instance]:links[instance] + 8] = self.pack("Q", len(file))
            table = len(file) + 10
            file += b"flyrecord\0" + bytes(16 * self.cores) + self.counted("Q", f"[{self.clock}] other\n".encode())
            for cpu in range(self.cores):
                self.align(file)
                pages = self.pages(cores.get(cpu, []))
                file[table + 16 * cpu:table + 16 * cpu + 16] = self.pack("QQ", len(file), len(pages))
                file += pages

    def piece(self, plain):
        packed = (zlib.compress if self.compression == "zlib" else zstd)(plain)
        return self.pack("II", len(packed), len(plain)) + packed

    def chunks(self, plain):
        if self.compression == "none":
            return plain
        starts = range(0, len(plain), 2 * self.page)
        return self.pack("I", len(starts)) + b"".join(self.piece(plain[at:at + 2 * self.page]) for at in starts)

    def section(self, kind, body):
        return self.pack("HHIQ", kind, kind > 0 and self.compression != "none", 0, len(body)) + body

    def version_7(self, file):
        file += f"{self.compression}\0\0".encode() + bytes(8)
        link = len(file) - 8

        def options_add(options):
            nonlocal link
            file[link:link + 8] = self.pack("Q", len(file))
            file.extend(self.section(0, b"".join(self.option(*option) for option in [*options, (0, bytes(8))])))
            link = len(file) - 8

        options = [*self.options, (CORE_COUNT, self.pack("I", self.cores)), (CLOCK, f"[{self.clock}] other\n")]
        for kind, part in enumerate(self.parts(), 16):
            options.append((kind, self.pack("Q", len(file))))
            file += self.section(kind, part if self.compression == "none" else self.piece(part))
        options_add(options)
        for instance, cores in self.buffers.items():
            start = len(file)
            head = self.pack("Q", start) + f"{instance}\0{self.clock}\0".encode()
            if self.latency:
                file += self.section(TEXT_BUFFER, self.chunks(self.latency.encode()))
                options_add([(TEXT_BUFFER, head)])
                continue
            file += self.section(BUFFER, b"")
            head += self.pack("II", self.page, len(cores))
            for cpu, pages in sorted(cores.items()):
                self.align(file)
                data = self.chunks(self.pages(pages))
                head += self.pack("IQQ", cpu, len(file), len(data) - 4 * (self.compression != "none"))
                file += data
            file[start + 8:start + 16] = self.pack("Q", len(file) - start - 16)
            options_add([(BUFFER, head)])

    def __bytes__(self):
        file = bytearray(b"\x17\x08\x44tracing%d\0" % self.version)
        file += self.pack("BBI", self.order == ">", self.long, self.page)
        (self.version_6 if self.version == 6 else self.version_7)(file)
        return bytes(file)
