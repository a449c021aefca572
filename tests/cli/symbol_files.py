"""Builds programs with debug information, and asks llvm-symbolizer about them."""
import functools
import json
import random
import re
import shutil
import struct
import subprocess
import tempfile
import uuid
from collections import defaultdict
from pathlib import Path

import pytest

from etl import machine
from harness import IS_WINDOWS, ROOT, tables
from perf_data import CHAIN, IN_USER, Perf, string
from programs import FOLDER, compiled

SOURCE = ROOT / "tests/programs/inlined.cpp"
IMAGE_ID = "b3e675d7-2554-4f18-830b-2762732560de"
BASE = 0x7ff600000000


def output(*words, **options):
    if not shutil.which(words[0]):
        pytest.skip(f"no {words[0]}")
    return subprocess.check_output(list(map(str, words)), text=True, **options)


def line_of(remark, source=SOURCE):
    [number] = [i + 1 for i, line in enumerate(source.read_text().splitlines()) if line.endswith("// " + remark)]
    return number


def cpp_program(*flags, compiler="g++"):
    return compiled("tests/programs/inlined.cpp", "-std=c++17", *flags, compiler=compiler)


@functools.cache
def dll(*flags, target="x86_64"):
    """geo.dll, with geo.pdb beside it."""
    folder = Path(tempfile.mkdtemp(dir=FOLDER.name))
    output("clang++", f"--target={target}-pc-windows-msvc", "-std=c++17", "-O2", "-g", "-gcodeview",
           "-mno-stack-arg-probe", *flags, "-c", SOURCE, "-o", folder / "geo.obj")
    output("lld-link", "/dll", "/noentry", "/nodefaultlib", "/debug", r"/pdbaltpath:C:\build\geo.pdb", "geo.obj",
           cwd=folder)
    return folder / "geo.dll"


def pdb_identity(image):
    """The GUID, the age and the path, from the image's RSDS record."""
    guid, age, path = re.search(rb"RSDS(.{16})(.{4})([^\0]*\.pdb)\0", image.read_bytes(), re.S).groups()
    return guid, struct.unpack("<I", age)[0], path


def store_path(image):
    guid, age, _ = pdb_identity(image)
    return f"geo.pdb/{uuid.UUID(bytes_le=guid).hex.upper()}{age:X}/geo.pdb"


def readobj(*words):
    return output(llvm_symbolizer().replace("symbolizer", "readobj"), *words)


def code_range(binary):
    """Of .text, as `weft symbols --at` takes addresses."""
    listing = readobj("--sections", binary)
    start, size = (int(re.search(rf"Name: \.text\b.*?\b{name}: (\w+)", listing, re.S)[1], 0)
                   for name in ("(?:Virtual)?Address", "(?:Virtual)?Size"))
    return range(start, start + size)


def random_addresses(binary, count=10000):
    code = code_range(binary)
    return sorted(random.Random(1).sample(code, min(count, len(code))))


@functools.cache
def llvm_symbolizer():
    """LLVM 14 gives each row of a PDB file's inline site the line of the next."""
    found = next(filter(shutil.which, (f"llvm-symbolizer-{version}" for version in range(30, 15, -1))), None)
    return found or pytest.skip("no llvm-symbolizer of version 16 or later")


def llvm_frames(binary, addresses):
    """By address, the function, file and line of each frame, innermost first. Names are still mangled."""
    relative = ["--relative-address"] * (binary.suffix in (".dll", ".exe"))
    answers = output(llvm_symbolizer(), f"--obj={binary}", "--output-style=JSON", "--no-demangle", *relative,
                     input="".join(f"{address:#x}\n" for address in addresses))
    return {address: [(frame["FunctionName"], frame["FileName"], frame["Line"])
                      for frame in json.loads(answer)["Symbol"]]
            for address, answer in zip(addresses, answers.splitlines(), strict=True)}


def weft_frames(binary, addresses, *words, **options):
    found = defaultdict(list)
    step = 4000 if IS_WINDOWS else len(addresses)  # whose command lines are short
    for part in (addresses[start:start + step] for start in range(0, len(addresses), step)):
        for row in tables("symbols", binary, "--at", ",".join(f"{address:x}" for address in part), *words,
                          **options)["frames"]:
            found[row["address"]].append((row["function"], row["file"], row["line"] or 0))
    return found


@functools.cache
def address_on(binary, remark, function):
    """The first address that LLVM has on a line of the source, in that outermost function."""
    return next(address for address, frames in llvm_frames(binary, list(code_range(binary))).items()
                if frames[0][2] == line_of(remark) and function in frames[-1][0] and "churn" not in frames[-1][0])


def build_id(binary):
    return re.search(r"Build ID: (\w+)", output("readelf", "-n", binary))[1]


def perf_trace(binary, stacks, path="/nowhere/geo"):
    """From another machine. Each stack has addresses of the binary, innermost first."""
    p = Perf()
    p.event("cpu-clock", has=CHAIN)
    p.features[3] = p.features[4] = string("elsewhere")
    p.build_id(path, build_id(binary))
    offset, address = (int(word, 16) for word in
                       re.search(r"LOAD +(\w+) (\w+) \w+ \w+ \w+ R E", output("readelf", "-lW", binary)).groups())
    p.map(1, 5, 0x100000 + address, 0x100000, path, offset)
    for number, stack in enumerate(stacks):
        p.sample(2 + number, 5, [IN_USER, *(0x100000 + frame for frame in stack)])
    return p


def etl_trace(image, stacks, identity=None, path=r"C:\app\geo.dll"):
    """Each stack has offsets in the image, innermost first."""
    guid, age, pdb = identity or pdb_identity(image)
    t = machine()
    t.classic(0, IMAGE_ID, 36, t.pack("PI16sI", BASE, 100, guid, age) + pdb + b"\0", version=2, pid=100)
    t.image(0, 100, BASE, 0x100000, path)
    for number, stack in enumerate(stacks):
        t.sample(1000 * (number + 1), 1, BASE + stack[0])
        t.stack(1000 * (number + 1) + 1, 1000 * (number + 1), 1, [BASE + frame for frame in stack])
    return t
