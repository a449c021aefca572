"""The table `location`, and naming the code of a .weft file after it was saved."""
import re
import struct
import subprocess

import pytest

from archives import tarred
from harness import ROOT, health, needs_elf, query, run
from perf_data import CHAIN, IN_KERNEL, IN_USER, Perf, string
from saved_file import saved_file, sections_of
from test_ctf import metadata, packet

LOCATIONS = "select module, address, relative, function from location order by id"
STACKS = "select stack_text(stack_id), count(*) from sample group by 1 order by 1"


@pytest.fixture
def library(tmp_path):
    """A folder that holds game.so, and the offset of its one function."""
    folder = tmp_path / "symbols"
    folder.mkdir()
    subprocess.run(["cc", "-shared", "-Wl,--build-id=0xabcd1234", "-xc", "-", "-o", folder / "game.so"], check=True,
                   input=b'void draw(int n) __asm__("_ZN4game4drawEi"); void draw(int n) {}')
    listing = subprocess.check_output(["nm", folder / "game.so"], text=True)
    return folder, int(re.search(r"(\w+) T _ZN", listing)[1], 16)


@pytest.fixture
def saved(save, tmp_path):
    def convert(content):
        run("export", save(content), "-o", tmp_path / "saved.weft")
        return tmp_path / "saved.weft"
    return convert


def foreign_profile():
    p = Perf()
    p.event("cpu-clock", has=CHAIN)
    p.features[3] = p.features[4] = string("elsewhere")
    return p


def game_profile(offset, build="abcd1234"):
    p = foreign_profile()
    p.build_id("/nowhere/game.so", build)
    p.map(1, 5, 0x100000, 0x10000, "/nowhere/game.so")
    for step in 0, 1, 1:
        p.sample(2 + step, 5, [IN_USER, 0x100000 + offset + step])
    return p


@needs_elf
def test_each_address_is_a_location_and_each_function_a_frame(save, library):
    folder, offset = library
    path = save(game_profile(offset))
    assert query(path, LOCATIONS) == [("game.so", offset, 1, None), ("game.so", offset + 1, 1, None)]
    assert query(path, LOCATIONS, "--symbols", folder) == [("game.so", offset + i, 1, "game::draw") for i in (0, 1)]
    assert query(path, "select function, location_id from stack", "--symbols", folder) == [("game::draw", 0)]


@needs_elf
def test_a_saved_profile_is_named_later(saved, library):
    folder, offset = library
    path = saved(game_profile(offset))
    assert query(path, STACKS) == [(f"game.so+{offset:#x}", 1), (f"game.so+{offset + 1:#x}", 2)]
    assert health(path) == {"missing_binary": 1}
    assert query(path, STACKS, "--symbols", folder) == [("game::draw", 3)]
    assert query(path, "select count(*) from stack", "--symbols", folder) == [(1,)]
    assert query(path, "select name from health", "--symbols", folder) == []


@needs_elf
def test_a_saved_profile_is_not_named_from_another_build(saved, library):
    folder, offset = library
    path = saved(game_profile(offset, "abcd9999"))
    assert query(path, STACKS, "--symbols", folder) == query(path, STACKS)
    [(message,)] = query(path, "select message from health", "--symbols", folder)
    assert "is not the build that was traced" in message


def test_the_kernel_and_a_jit_are_named_later(saved, tmp_path):
    (tmp_path / "kallsyms").write_text("ffffffff82000000 T _text\nffffffff82000100 T schedule\n")
    (tmp_path / "perf-5.map").write_text("7000 40 Cart::total->Item::price\n")
    p = foreign_profile()
    p.map(0, -1, 0xffffffff81000000, 0x1000, "[kernel.kallsyms]_text", 0xffffffff81000000)
    p.sample(2, 5, [IN_KERNEL, 0xffffffff81000108, IN_USER, 0x7010, 0x9001])
    path = saved(p)
    assert query(path, "select function from stack", "--symbols", tmp_path) == [
        ("0x9001",), ("Cart::total",), ("Item::price",), ("schedule",)]
    assert query(path, "select a.function, b.function from location a join location b on b.id = a.inlined_into_id",
                 "--symbols", tmp_path) == [("Item::price", "Cart::total")]
    assert query(path, "select name, count from health", "--symbols", tmp_path) == [("unnamed_frames", 1)]


def test_an_address_of_two_processes_does_not_get_the_name_of_one(saved, tmp_path):
    (tmp_path / "perf-5.map").write_text("7000 40 only_in_five\n")
    p = foreign_profile()
    for pid in 5, 6:
        p.name(0, pid, pid, "node")
        p.sample(pid, pid, [IN_USER, 0x7010])
    assert query(saved(p), STACKS, "--symbols", tmp_path) == [("0x7010", 2)]


@needs_elf
def test_traced_calls_are_named_later(saved, library):
    folder, offset = library
    events = {"lttng_ust_statedump:bin_info": "U32 _baddr; U32 _memsz; string _path;",
              "lttng_ust_cyg_profile_fast:func_entry": "U32 _addr;", "lttng_ust_cyg_profile_fast:func_exit": ""}
    stream = packet((0, 0, 1, struct.pack("<I", 1 << 20) * 2 + b"/nowhere/game.so\0"),
                    (2, 1, 1, struct.pack("<I", (1 << 20) + offset)), (9, 2, 1, b""))
    path = saved(tarred(metadata=metadata(events), stream=stream))
    assert query(path, "select name from slice") == [(f"game.so+{offset:#x}",)]
    assert query(path, "select name, dur from slice", "--symbols", folder) == [("game::draw(int)", 7)]


def test_a_name_that_is_an_address_is_a_location_also_in_version_1(saved, save):
    path = saved(b"main;lib.so+0x1f;0xabc;add0x1;0xgone 1\n")
    sections = {name: cells for name, cells in sections_of(path.read_bytes()).items() if "location" not in name}
    for trace in path, save(saved_file(sections, version=1)):
        assert query(trace, "select s.function, address, relative from stack s join location l on l.id = location_id"
                     ) == [("lib.so+0x1f", 0x1f, 1), ("0xabc", 0xabc, 0)]


def test_the_stored_sample_of_version_2_is_named_later(tmp_path):
    (tmp_path / "perf-77.map").write_text("7000 40 named_later\n")
    assert query(ROOT / "tests/stored/model-2.weft.zst", "select count(*) from stack where function = 'named_later'",
                 "--symbols", tmp_path) == [(1,)]
