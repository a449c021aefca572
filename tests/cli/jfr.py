"""Writes flight recordings. Times are in milliseconds from the start of a chunk."""
import itertools
import struct

START_NS = 1_700_000_000 * 10**9
MS = 10**6
START_TICKS = 5000
PRIMITIVES = "boolean byte char short int long float double java.lang.String".split()
ANNOTATIONS = "jdk.jfr.Timespan jdk.jfr.Unsigned jdk.jfr.MemoryAddress".split()
NAMES = {"String": "java.lang.String", "Class": "java.lang.Class", "Thread": "java.lang.Thread"}
# A field is `name:type`. `*` marks a constant, `[]` an array, and `@` an annotation.
STRUCTS = {
    "Thread": "osName:String osThreadId:long javaName:String javaThreadId:long virtual:boolean",
    "Symbol": "string:String", "FrameType": "description:String", "ThreadState": "name:String",
    "Class": "name:*Symbol", "Method": "type:*Class name:*Symbol descriptor:*Symbol hidden:boolean",
    "StackFrame": "method:*Method lineNumber:int bytecodeIndex:int type:*FrameType",
    "StackTrace": "truncated:boolean frames:StackFrame[]", "Point": "x:int y:double"}
TIMED = "duration:long@TICKS eventThread:*Thread stackTrace:*StackTrace "
SAMPLED = "sampledThread:*Thread stackTrace:*StackTrace state:*ThreadState"
PLACED = "eventThread:*Thread stackTrace:*StackTrace "
EVENTS = {
    "ExecutionSample": SAMPLED, "NativeMethodSample": SAMPLED,
    "JavaMonitorEnter": TIMED + "monitorClass:*Class previousOwner:*Thread address:long@address",
    "JavaMonitorWait": TIMED + "notifier:*Thread",
    "ThreadPark": TIMED + "parkedClass:*Class timeout:long@NANOSECONDS address:long@address", "ThreadSleep": TIMED,
    "SocketRead": TIMED + "host:String address:String port:int", "FileRead": TIMED + "path:String bytesRead:long",
    "GarbageCollection": "duration:long@TICKS gcId:int name:String cause:String sumOfPauses:long@TICKS",
    "GCPhasePause": "duration:long@TICKS eventThread:*Thread gcId:int",
    "GCHeapSummary": "gcId:int when:String heapUsed:long",
    "ObjectAllocationSample": PLACED + "objectClass:*Class weight:long",
    "ObjectAllocationInNewTLAB": PLACED + "objectClass:*Class allocationSize:long tlabSize:long",
    "JavaExceptionThrow": PLACED + "message:String thrownClass:*Class",
    "JavaErrorThrow": PLACED + "message:String thrownClass:*Class", "ExceptionStatistics": "throwables:long",
    "Compilation": "duration:long@TICKS eventThread:*Thread method:*Method compileLevel:short codeSize:long",
    "ThreadStart": "eventThread:*Thread thread:*Thread", "DataLoss": "amount:long",
    "JVMInformation": "jvmVersion:String javaArguments:String pid:long",
    "ActiveSetting": "id:long name:String value:String",
    "Everything": PLACED + "flag:boolean tiny:byte letter:char small:short count:int most:long@unsigned ratio:float "
                           "at:Point path:Point[] text:String kind:*Class timeout:long@MILLISECONDS"}
IDS = {name: id for id, name in enumerate([*PRIMITIVES, *ANNOTATIONS, *STRUCTS, *EVENTS], 10)}


def varint(number):
    number &= 2**64 - 1
    out = b""
    while number >= 128 and len(out) < 8:
        out, number = out + bytes([number & 127 | 128]), number >> 7
    return out + bytes([number])


def string(text):
    """Bytes are a string that is already encoded."""
    return text if isinstance(text, bytes) else b"\0" if text is None else counted(b"\3", text.encode())


def counted(encoding, data):
    return encoding + varint(len(data)) + data


def record(type_id, body):
    size = 4 + len(varint(type_id)) + len(body)
    return bytes([size & 127 | 128, size >> 7 & 127 | 128, size >> 14 & 127 | 128, size >> 21]) + varint(type_id) + body


def fields_of(name):
    spec = STRUCTS.get(name) or "startTime:long " + EVENTS[name]
    for field in spec.split():
        key, rest = field.split(":")
        kind, _, note = rest.partition("@")
        yield key, kind.strip("*[]").replace("String", "java.lang.String"), kind[0] == "*", "[" in kind, note


def metadata():
    strings = {}

    def element(name, attributes, children=()):
        pairs = [name, *itertools.chain(*attributes.items())]
        [head, *rest] = [varint(strings.setdefault(str(text), len(strings))) for text in pairs]
        return head + varint(len(attributes)) + b"".join(rest) + varint(len(children)) + b"".join(children)

    def field(key, kind, is_constant, is_array, note):
        annotation = {"unsigned": "jdk.jfr.Unsigned", "address": "jdk.jfr.MemoryAddress"}.get(note, "jdk.jfr.Timespan")
        return element("field", {"name": key, "class": IDS[kind], **({"constantPool": "true"} if is_constant else {}),
                                 **({"dimension": 1} if is_array else {})},
                       [element("annotation", {"class": IDS[annotation], "value": note})] if note else [])

    classes = [element("class", {"name": name, "id": IDS[name]}) for name in PRIMITIVES + ANNOTATIONS]
    for name in [*STRUCTS, *EVENTS]:
        about = ({"name": "jdk." + name, "superType": "jdk.jfr.Event"} if name in EVENTS
                 else {"name": NAMES.get(name, "jdk.types." + name)})
        classes.append(element("class", {**about, "id": IDS[name]}, [field(*one) for one in fields_of(name)]))
    root = element("root", {}, [element("metadata", {}, classes), element("region", {"gmtOffset": 3600000})])
    return record(0, bytes(3) + varint(len(strings)) + b"".join(map(string, strings)) + root)


class Chunk:
    """A thread is a name, and a stack is `Class.method:line` with the innermost first. `!` marks an inlined frame."""

    def __init__(self, ms=1000, start_ms=0, hz=10**9, pid=70, period="10 ms"):
        self.ms, self.start_ms, self.hz, self.stated_hz = ms, start_ms, hz, hz
        self.pools, self.events = {}, []
        if pid:
            self.add("JVMInformation", 0, pid=pid, javaArguments="shop.Main --port 1",
                     jvmVersion="OpenJDK 64-Bit Server VM (21.0.2+13) for linux-amd64 JRE")
        for kind in "ExecutionSample", "NativeMethodSample":
            self.add("ActiveSetting", 0, id=IDS[kind], name="period", value=period)

    def constant(self, kind, value):
        if value is None:
            return 0
        if kind == "StackTrace":
            value = {"truncated": value.endswith(" ..."),
                     "frames": list(map(frame, value.removesuffix(" ...").split()))}
        elif kind == "Thread" and isinstance(value, str):
            tid = 71 if value == "main" else 100 + sum(value.encode())
            value = {"javaName": value, "osThreadId": tid, "javaThreadId": tid}
        elif kind == "Method" and isinstance(value, str):
            value = frame(value + ":0")["method"]
        elif isinstance(value, str) and kind != "java.lang.String":
            value = {next(fields_of(kind))[0]: value}
        data = self.encode(kind, value)
        pool = self.pools.setdefault(kind, {})
        return pool.setdefault(data, len(pool) + 1)

    def encode(self, kind, value):
        if kind in STRUCTS or kind in EVENTS:
            return b"".join(self.field(value.get(key), *rest) for key, *rest, _ in fields_of(kind))
        if kind == "java.lang.String":
            return string(value)
        code = {"float": ">f", "double": ">d", "byte": "b", "boolean": "?"}.get(kind)
        bits = {"int": 32, "short": 16}.get(kind, 64)
        return struct.pack(code, value or 0) if code else varint((value or 0) % 2**bits)

    def field(self, value, kind, is_constant, is_array):
        if is_array:
            return varint(len(value or [])) + b"".join(self.encode(kind, item) for item in value or [])
        return varint(self.constant(kind, value)) if is_constant else self.encode(kind, {} if value is None and
                                                                                  kind in STRUCTS else value)

    def ticks(self, ms):
        return round(ms * self.hz / 1000)

    def add(self, kind, at, ms=0, thread=None, stack=None, /, **fields):
        fields = {"startTime": START_TICKS + self.ticks(self.start_ms + at), "duration": self.ticks(ms),
                  "eventThread": thread, "sampledThread": thread, "stackTrace": stack, **fields}
        self.events.append(record(IDS[kind], self.encode(kind, fields)))
        return self

    def run(self, start, end, thread, stack, kind="ExecutionSample", step=10):
        for at in range(start + step, end + 1, step):
            self.add(kind, at, 0, thread, stack)
        return self

    def collect(self, number, at, ms, name="G1New", cause="G1 Evacuation Pause"):
        self.add("GCPhasePause", at, ms, gcId=number)
        return self.add("GarbageCollection", at, ms, gcId=number, name=name, cause=cause, sumOfPauses=self.ticks(ms))

    def checkpoint(self):
        pools = [varint(IDS[kind]) + varint(len(pool)) + b"".join(varint(id) + data for data, id in pool.items())
                 for kind, pool in self.pools.items()]
        return record(1, varint(START_TICKS + self.ticks(self.start_ms + self.ms)) + bytes(3) + varint(len(pools))
                      + b"".join(pools))

    def __bytes__(self):
        """Its metadata comes first, and its constants last."""
        described, events = metadata(), b"".join(self.events)
        body = described + events + self.checkpoint()
        return struct.pack(">4sHHQQQQQQQI", b"FLR", 2, 1, 68 + len(body), 68 + len(described + events), 68,
                           START_NS + self.start_ms * MS, self.ms * MS, START_TICKS + self.ticks(self.start_ms),
                           self.stated_hz, 1) + body


def frame(text):
    name, line = text.strip("!").rsplit(":", 1)
    name, _, descriptor = name.partition("(")
    owner, _, method = name.rpartition(".")
    return {"method": {"type": owner.replace(".", "/"), "name": method, "descriptor": "(" + (descriptor or ")V")},
            "lineNumber": int(line), "type": "Inlined" if text[0] == "!" else "JIT compiled"}
