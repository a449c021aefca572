"""Writes small inputs for each fuzz target to start from: seeds.py FOLDER"""
import gzip
import sys
from pathlib import Path

from archives import tarred, zipped, zstd
from harness import CORPUS
from nettrace import Nettrace


def busy_nettrace():
    t = Nettrace()
    t.process("dotnet app.dll")
    t.jit_start(10, "N.T.Main", 5)
    t.jit_end(20, "N.T.Main", 50)
    t.tick(30, "N.T", 100, stack=["N.T.Main", "N.T.Fill"])
    t.collection(100, 200, 1)
    t.block()
    t.throw(210, "N.E", "message", stack=["N.T.Main"])
    for i, kind in enumerate(["filter", "finally", "catch"]):
        t.handler(kind, 220 + 10 * i, 225 + 10 * i)
    t.wait(300, 400, 8, 1, tid=2)
    t.lose(1, 2)
    t.own(410, "JobStart", activity=1)
    t.sample(420, ["N.T.Main"])
    t.own(430, "JobStop", activity=1)
    return bytes(t)


def starts(pattern):
    return [gzip.open(path).read(16000) for path in sorted(CORPUS.glob(pattern))]


def seeds():
    trace = busy_nettrace()
    return {"nettrace": [trace] + starts("nettrace/*.gz"),
            "any": [gzip.compress(trace), zstd(trace), zipped(a=trace, b=b"x"), tarred(a=gzip.compress(trace))]}


if __name__ == "__main__":
    for target, inputs in seeds().items():
        folder = Path(sys.argv[1], target)
        folder.mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(inputs):
            (folder / f"seed-{number}").write_bytes(content)
