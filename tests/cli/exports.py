"""Reads what Weft exports, from each format's specification, and checks that it is well formed on the way. A timeline
comes back as sorted (name, start, length, depth), in nanoseconds."""
import gzip
import json
import struct
from collections import Counter, defaultdict
from decimal import Decimal


def load_json(path):
    return json.loads(path.read_bytes().decode(), parse_float=Decimal)


def nested(edges):
    """From the (time, name) of one lane, where an end has no name."""
    assert [time for time, _ in edges] == sorted(time for time, _ in edges)
    found, opened = [], []
    for time, name in edges:
        if name is None:
            start, name = opened.pop()
            found.append((name, start, time - start, len(opened)))
        else:
            opened.append((time, name))
    assert not opened
    return found


def speedscope(path):
    """By the name of the profile."""
    document, found = load_json(path), {}
    for profile in document["profiles"]:
        opened = []
        for event in profile["events"]:
            assert profile["startValue"] <= event["at"] <= profile["endValue"]
            if event["type"] == "O":
                opened.append(event["frame"])
            else:
                assert opened.pop() == event["frame"]
        names = [frame["name"] for frame in document["shared"]["frames"]]
        found[profile["name"]] = sorted(nested([(event["at"] * 10**6, names[event["frame"]] if event["type"] == "O"
                                                 else None) for event in profile["events"]]))
    return found


def chrome(path):
    """By phase."""
    found = defaultdict(list)
    for event in load_json(path)["traceEvents"]:
        found[event["ph"]].append(event)
    return found


def varint(data, at):
    number = shift = 0
    while True:
        number, shift, at = number | (data[at] & 127) << shift, shift + 7, at + 1
        if data[at - 1] < 128:
            return number, at


def message(data):
    """Protobuf: a list of values for each field number."""
    fields, at = defaultdict(list), 0
    while at < len(data):
        tag, at = varint(data, at)
        number, at = (8, at) if tag & 7 == 1 else varint(data, at)
        fields[tag >> 3].append(number if tag & 7 == 0 else data[at:(at := at + number)])
    assert at == len(data)
    return fields


def packed(data):
    numbers, at = [], 0
    while at < len(data):
        number, at = varint(data, at)
        numbers.append(number)
    return numbers


def perfetto(path):
    """Has `slices`, `readings`, `flows` (from name, to name), `switches` and `wakings`."""
    names, tracks, edges, flows, found = {}, {}, defaultdict(list), defaultdict(dict), defaultdict(list)
    for packet in map(message, message(path.read_bytes())[1]):
        for entry in (message(entry) for interned in packet[12] for entry in message(interned)[2]):
            names[entry[1][0]] = entry[2][0].decode()
        for track in map(message, packet[60]):
            assert track[1][0] not in tracks and all(parent in tracks for parent in track[5])
            tracks[track[1][0]] = track
        for event in map(message, packet[11]):
            (ts,), (kind,), (track,), name = packet[8], event[9], event[11], names[event[10][0]] if event[10] else None
            assert bool(tracks[track][8]) == (kind == 4)
            edges[track] += {1: [(ts, name)], 2: [(ts, None)], 3: [(ts, name), (ts, None)], 4: []}[kind]
            found["readings"] += [(tracks[track][2][0].decode(), ts, *struct.unpack("<d", raw)) for raw in event[44]]
            for field in 47, 48:
                for flow in event[field]:
                    flows[flow][field] = name
        for bundle in map(message, packet[1]):
            event = message(bundle[2][0])
            found["switches"] += [(event[1][0], bundle[1][0], s[2][0], s[4][0], s[6][0])
                                  for s in map(message, event[4])]
            found["wakings"] += [(event[1][0], event[2][0], waking[2][0]) for waking in map(message, event[20])]
    found["slices"] = sorted(piece for lane in edges.values() for piece in nested(lane))
    found["flows"] = [(ends[47], ends[48]) for ends in flows.values()]
    return found


def pprof(path):
    """The (type, unit) of each value, and the last value by stack, outermost frame first."""
    profile = message(gzip.decompress(path.read_bytes()))
    strings = [text.decode() for text in profile[6]]
    assert strings[0] == ""
    functions = {function[1][0]: strings[function[2][0]] for function in map(message, profile[5])}
    locations = {location[1][0]: [functions[message(line)[1][0]] for line in location[4]]
                 for location in map(message, profile[4])}
    weights = Counter()
    for sample in map(message, profile[2]):
        assert len(packed(sample[2][0])) == len(profile[1])
        innermost_first = [name for id in packed(sample[1][0]) for name in locations[id]]
        weights[tuple(reversed(innermost_first))] += packed(sample[2][0])[-1]
    return [(strings[kind[1][0]], strings[kind[2][0]]) for kind in map(message, profile[1])], weights


def folded(path):
    weights = Counter()
    for line in path.read_bytes().decode().split("\n")[:-1]:
        stack, weight = line.rsplit(" ", 1)
        weights[tuple(stack.split(";"))] += int(weight)
    return weights
