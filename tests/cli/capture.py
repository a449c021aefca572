"""Writes engine captures from the specification. A tick is a nanosecond by default."""
import struct

START, STOP = 0, 1
END, GATE = 1, 2
NO_CONTEXT = 65535


def field(text, size):
    """With garbage after its end."""
    text = text if isinstance(text, bytes) else text.encode()
    return (text + b"\0").ljust(size, b"\xcd")[:size]


class Capture:
    """A name is declared at its first use. A number in its place is an id that is not declared."""

    def __init__(self, version=5, hz=10**9, description="a game", extra=0):
        self.version, self.hz, self.description, self.extra = version, hz, description, extra
        self.contexts, self.zone_names, self.task_names, self.os_threads = {}, {}, {}, {}
        self.zones, self.tasks, self.markers, self.frames, self.switches = [], [], [], [], []

    @staticmethod
    def id(names, name):
        return name if isinstance(name, int) else names.setdefault(name, 7 * len(names) + 3)

    def edge(self, ticks, kind, name, thread="Main"):
        self.zones.append(struct.pack("<QIHH", ticks, self.id(self.zone_names, name), kind,
                                      self.id(self.contexts, thread)))

    def zone(self, begin, end, name, *inner, thread="Main"):
        """Each of `inner` is the arguments of a zone inside it."""
        self.edge(begin, START, name, thread)
        for arguments in inner:
            self.zone(*arguments, thread=thread)
        self.edge(end, STOP, name, thread)

    def task_event(self, ticks, kind, a, b=0, thread="Main"):
        self.tasks.append(struct.pack("<QIIHH4x", ticks, self.id(self.task_names, a), self.id(self.task_names, b),
                                      self.id(self.contexts, thread), kind))

    def task(self, begin, end, name, *inner, then=(), thread="Main"):
        self.zone(begin, end, name, *inner, thread=thread)
        self.task_event(begin, START, name, thread=thread)
        self.task_event(end, END, name, thread=thread)
        for successor in then:
            self.task_event(end, GATE, name, successor, thread)

    def marker(self, ticks, text, thread=NO_CONTEXT):
        self.markers.append(struct.pack("<QH", ticks, self.id(self.contexts, thread)) + field(text, 118))

    def frame(self, begin, end, number):
        self.frames.append(struct.pack("<QQII", begin, end, number, self.id(self.contexts, "Main")))

    def switch(self, ticks, away, to):
        self.switches.append(struct.pack("<QII", ticks, away, to))

    def __bytes__(self):
        contexts, zone_names, task_names = ([field(name, 60) + struct.pack("<I", id) for name, id in names.items()]
                                            for names in (self.contexts, self.zone_names, self.task_names))
        if self.version >= 3:
            contexts = [record + struct.pack("<I", self.os_threads.get(name, 0))
                        for record, name in zip(contexts, self.contexts)]
        task_names, tasks = (task_names, self.tasks) if self.version >= 2 else (None, None)
        switches = self.switches if self.version >= 3 else None
        out = struct.pack("<I", self.version) + struct.pack("<I", self.extra) * (self.version >= 5)
        out += struct.pack("<I", self.hz) + field(self.description, 256)
        for section in contexts, zone_names, task_names, self.zones, self.markers, self.frames, tasks, switches:
            out += b"" if section is None else struct.pack("<I", len(section))
        for section in contexts, zone_names, self.zones, task_names, tasks, self.markers, self.frames, switches:
            out += b"".join(section or [])
        return out
