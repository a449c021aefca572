"""Writes the events of an ASP.NET Core service, as EventPipe, ETW or LTTng has them. Times are in microseconds."""
import struct
import uuid

from archives import tarred
from etl import machine
from nettrace import INT32, STRING, Nettrace, text

HOSTING, HTTP, TASKS = "Microsoft.AspNetCore.Hosting", "System.Net.Http", "System.Threading.Tasks.TplEventSource"
POOL = ["System.Threading.ThreadPoolWorkQueue.Dispatch"]
RESUMED = [*POOL, "System.Runtime.CompilerServices.AsyncTaskMethodBuilder`1+AsyncStateMachineBox`1.MoveNext"]
TIMER = [*POOL, "System.Threading.Tasks.Task+DelayPromise.CompleteTimedOut"]


def method(name):
    owner, _, function = name.rpartition(".")
    return f"{owner}+<{function}>d__1.MoveNext"


class Service:
    def __init__(self):
        self.events, self.last_id, self.trace = [], 0, Nettrace()

    def new_id(self):
        self.last_id += 1
        return self.last_id

    def add(self, us, provider, event_id, name, tid=1, activity=0, related=0, stack=(), **fields):
        self.events.append((us * 1000, provider, event_id, name, tid, activity, related, stack, fields))

    def start(self, us, path, tid=1, verb="GET"):
        self.add(us, HOSTING, 3, "RequestStart", tid, self.new_id(), method=verb, path=path)
        return self.last_id

    def stop(self, us, request, tid=1, fails=False):
        if fails:
            self.add(us, HOSTING, 5, "UnhandledException", tid, request)
        self.add(us, HOSTING, 4, "RequestStop", tid, request)

    def ready(self, us):
        self.add(us, HOSTING, 6, "ServerReady")

    def template(self, us, route):
        self.add(us, "System.Diagnostics.Metrics", 6, "HistogramValuePublished",
                 tags=f"http.request.method=GET,http.route={route},url.scheme=http")

    def begin(self, us, activity, function, own_task, task=None, tid=1, blocks=False):
        """`function`, whose task is `own_task`, waits for `task`, which is returned."""
        task = task or self.new_id()
        self.add(us, TASKS, 10, "TaskWaitBegin", tid, activity, stack=[*RESUMED, method(function)], TaskID=task,
                 Behavior=1 if blocks else 2, ContinueWithTaskID=0 if blocks else own_task)
        return task

    def end(self, us, task, tid=1, stack=POOL):
        self.add(us, TASKS, 11, "TaskWaitEnd", tid, stack=stack, TaskID=task)

    def call(self, us, request, path, tid=1, stack=()):
        self.add(us, HTTP, 1, "RequestStart", tid, self.new_id(), request, stack, scheme="http", host="db", port=80,
                 pathAndQuery=path)
        return self.last_id

    def answer(self, us, call, tid=1, status=200):
        self.add(us, HTTP, 2, "RequestStop", tid, call, statusCode=status)

    def awaiting(self, us, path, function, dur, tid=1, stack=TIMER, fails=False):
        """A request that runs for 10, awaits for `dur`, and runs for 10 on thread `tid`."""
        request = self.start(us, path)
        self.end(us + 10 + dur, self.begin(us + 10, request, function, self.new_id()), tid, stack)
        self.stop(us + 20 + dur, request, tid, fails)

    def calling(self, us, path, function, target, dur, status=200, times=1):
        """The same around a call, which the client's own method awaits."""
        request, own = self.start(us, path), self.new_id()
        for turn in range(times):
            tid, inner = 2 if turn else 1, self.new_id()
            call = self.call(us + 5, request, target, tid,
                             [method(function), method("System.Net.Http.HttpClient.GetStringAsyncCore")])
            socket = self.begin(us + 10, call, "System.Net.Http.HttpConnection.SendAsync", inner, tid=tid)
            self.begin(us + 10, request, function, own, inner, tid)
            self.end(us + 10 + dur, socket, 2)
            self.answer(us + 12 + dur, call, 2, status)
            self.end(us + 15 + dur, inner, 2)
            us += 20 + dur
        self.stop(us, request, 2)

    def in_order(self):
        return sorted(self.events, key=lambda event: event[0])

    @staticmethod
    def packed(fields):
        return b"".join(text(item) if isinstance(item, str) else struct.pack("<i", item) for item in fields.values())

    def __bytes__(self):
        for ts, provider, event_id, name, tid, activity, related, stack, fields in self.in_order():
            layout = [(STRING if isinstance(item, str) else INT32, key) for key, item in fields.items()]
            self.trace.event(ts, event_id, self.packed(fields), tid=tid, provider=provider, name=name, fields=layout,
                             stack=stack, activity=activity, related=related)
        self.events = []
        return bytes(self.trace)

    def as_etl(self):
        trace, guids, described = machine(), {}, {}
        for ts, provider, event_id, name, tid, activity, related, _, fields in self.in_order():
            opcode = 1 if name.endswith("Start") else 2 if name.endswith("Stop") else 0
            data = "".join(f'<data name="{key}" inType="win:{"UnicodeString" if isinstance(item, str) else "Int32"}"/>'
                           for key, item in fields.items())
            described.setdefault(provider, {})[event_id] = (
                f'<event value="{event_id}" symbol="{name}" template="T{event_id}"/>'
                f'<template tid="T{event_id}">{data}</template>')
            trace.event(ts, guids.setdefault(provider, str(uuid.UUID(int=len(guids) + 1))), event_id,
                        self.packed(fields), tid=tid, opcode=opcode, activity=activity,
                        items=[(1, related.to_bytes(16, "little"))] if related else [])
        for provider, events in described.items():
            xml = f'<instrumentationManifest><provider name="{provider}">{"".join(events.values())}</provider>'
            trace.event(1, guids[provider], 65534, struct.pack("<4BHH", 1, 1, 0, 0x5B, 1, 0) + xml.encode()
                        + b"</instrumentationManifest>")
        return bytes(trace)

    def as_lttng(self):
        """The events have no activity id, but another event tells each change of a thread's."""
        records, current, parents = [], {}, {}

        def record(ts, tid, provider, event_id, name, payload):
            records.append(struct.pack("<QIIi", ts, 100, tid, event_id) + f"{name}\0{provider}\0{payload}\0".encode())

        def switch(ts, tid, activity):
            if current.get(tid, 0) != activity:
                record(ts, tid, TASKS, 25, "SetActivityId", f'{{\\"NewId\\":{uuid.UUID(int=activity)}}}')
            current[tid] = activity
        for ts, provider, event_id, name, tid, activity, related, _, fields in self.in_order():
            if name.endswith("Start"):
                switch(ts, tid, parents.setdefault(activity, related))
            switch(ts, tid, activity)
            if name.endswith("Stop"):
                switch(ts, tid, parents[activity])
            pairs = [f'\\"{key}\\":' + (f'\\"{item}\\"' if isinstance(item, str) else str(item))
                     for key, item in fields.items()]
            record(ts, tid, provider, event_id, name, "{" + ", ".join(pairs) + "}" if pairs else "")
        metadata = """/* CTF 1.8 */ typealias integer { size = 32; } := u32; trace { byte_order = le; };
            env { domain = "ust"; }; stream { event.header := struct { integer { size = 64; } timestamp; };
                                              event.context := struct { u32 _vpid; u32 _vtid; }; };
            event { name = "DotNETRuntime:EventSource"; id = 0; fields := struct {
                u32 _EventID; string _EventName; string _EventSourceName; string _Payload; }; };"""
        return tarred(metadata=metadata.encode(), stream=b"".join(records))
