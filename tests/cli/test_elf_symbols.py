"""Inlined calls, files and lines from ELF files and their DWARF."""
import os
import re
import shutil
from collections import Counter

import pytest

from harness import ROOT, pick, prose, query, refusal, run, tables
from symbol_files import (SOURCE, address_on, build_id, code_range, cpp_program, line_of, llvm_frames, output,
                          perf_trace, random_addresses, weft_frames)

HOT_CHAIN = [("geo::mix", str(SOURCE), line_of("the hot line")), ("geo::sum", str(SOURCE), line_of("the call of mix")),
             ("geo::scale", str(SOURCE), line_of("the call of sum"))]


def hot_address(program):
    return address_on(program, "the hot line", "scale")


def disagreements(program):
    """Padding between functions has no name in Weft, and that of the function before it in LLVM. Of the symbols for one
    address, each takes another."""
    addresses = random_addresses(program)
    ours, theirs = weft_frames(program, addresses), llvm_frames(program, addresses)
    starts = {name: start for start, name in re.findall(r"(\w+) [tTwW] (\S+)", output("nm", program))}
    uses = Counter(starts.values())
    mangled = sorted({name for frames in theirs.values() for name, _, _ in frames})
    bare = [name.split(".")[0] if name.startswith("_Z") and "17h" not in name else name for name in mangled]
    names = dict(zip(mangled, output("c++filt", "-p", "-i", input="\n".join(bare) + "\n").split("\n")))

    def agree(own, other):
        return own[2] == other[2] and (not own[2] or os.path.normpath(own[1]) == os.path.normpath(other[1])) and \
            (own[0] is None and len(theirs[address]) == 1 or (own[0] or "").startswith(names[other[0]]) or
             (own[0] or "").endswith("::" + other[0]) or
             other is theirs[address][-1] and uses[starts.get(other[0])] > 1)
    found = []
    for address in addresses:
        if len(ours[address]) != len(theirs[address]) or not all(map(agree, ours[address], theirs[address])):
            found.append((hex(address), ours[address], theirs[address]))
    assert sum(len(frames) > 1 for frames in ours.values()) > len(addresses) / 10
    assert sum(frames[-1][0] is None for frames in ours.values()) < len(addresses) / 20
    return found


@pytest.mark.parametrize("compiler, flags", [("g++", []), ("g++", ["-gdwarf-4"]), ("clang++", [])])
def test_chains_and_lines_agree_with_llvm(compiler, flags):
    assert disagreements(cpp_program(*flags, compiler=compiler))[:3] == []


def test_chains_and_lines_of_rust_agree_with_llvm(tmp_path):
    output("rustc", "-O", "-g", ROOT / "tests/programs/inlined.rs", "-o", tmp_path / "inlined")
    assert disagreements(tmp_path / "inlined")[:3] == []


@pytest.mark.parametrize("flags", [["-gz"], ["-gsplit-dwarf"], ["-no-pie"]])
def test_compressed_and_split_dwarf(flags):
    program = cpp_program(*flags)
    address = hot_address(program)
    assert weft_frames(program, [address])[address] == HOT_CHAIN


@pytest.fixture
def stripped(tmp_path):
    """A copy of the program with a link to its debug file, which is in another folder."""
    (tmp_path / "debug").mkdir()
    output("objcopy", "--only-keep-debug", "--compress-debug-sections", cpp_program(), tmp_path / "debug/geo.dbg")
    output("objcopy", "--strip-all", f"--add-gnu-debuglink={tmp_path}/debug/geo.dbg", cpp_program(), tmp_path / "geo")
    return tmp_path / "geo"


@pytest.mark.parametrize("place", ["geo.dbg", ".debug/geo.dbg", "store/geo.dbg", "store/.build-id/{0:.2}/{1}.debug",
                                   "store/buildid/{0}/debuginfo"])
def test_a_separate_debug_file_is_found(stripped, tmp_path, place):
    address, identity = hot_address(cpp_program()), build_id(stripped)
    target = tmp_path / place.format(identity, identity[2:])
    target.parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / "store").mkdir(exist_ok=True)
    assert weft_frames(stripped, [address])[address] == [(None, None, 0)]
    shutil.move(tmp_path / "debug/geo.dbg", target)
    assert weft_frames(stripped, [address], "--symbols", tmp_path / "store")[address] == HOT_CHAIN


def test_a_debug_file_alone_names_a_trace(stripped, tmp_path, save):
    shutil.move(tmp_path / "debug/geo.dbg", tmp_path / "debug/geo.debug")
    trace = save(perf_trace(stripped, [[hot_address(cpp_program())]]))
    assert query(trace, "select function, file, line from stack order by id desc",
                 "--symbols", tmp_path / "debug") == HOT_CHAIN


@pytest.mark.parametrize("damage, reason", [
    (lambda path: shutil.copy(cpp_program("-gz"), path), "is not the build that was traced"),
    (lambda path: path.write_bytes(b"<html>"), "cannot be read as an ELF file"),
    (lambda path: os.truncate(path, 2000), "is cut short, or has no symbols"),
    (lambda path: os.truncate(path, 9 << 30), "is larger than a symbol file may be")])
def test_a_bad_debug_file_costs_only_its_names(stripped, tmp_path, save, damage, reason):
    damage(tmp_path / "debug/geo.dbg")
    trace = save(perf_trace(stripped, [[hot_address(cpp_program())]], str(stripped)))
    [module] = tables("symbols", trace, "--symbols", tmp_path / "debug")["modules"]
    assert (module["problem"], module["unnamed_share"]) == (f"{tmp_path}/debug/geo.dbg {reason}", 1)


def test_one_unnamed_function_is_one_row_and_is_named_later(stripped, tmp_path, save):
    [(start, size)] = re.findall(r"(\w+) (\w+) T _ZN3geo5scaleEi", output("nm", "-S", cpp_program()))
    addresses = list(range(int(start, 16), int(start, 16) + int(size, 16)))
    trace = save(perf_trace(stripped, [[address] for address in addresses], str(stripped)))
    assert pick(tables("top", trace)["functions"], "function self_samples") == [
        (f"geo+{addresses[0]:#x}", len(addresses))]
    assert len(tables("tree", trace)["top_down"]) == 1
    run("export", trace, "-o", tmp_path / "saved.weft")
    named = [tables("top", path, "--lines", "--symbols", tmp_path / "debug")["lines"]
             for path in (trace, tmp_path / "saved.weft")]
    assert named[0] == named[1] and HOT_CHAIN[0] in pick(named[0], "function file line")


def test_a_return_address_is_looked_up_at_its_call(save):
    program = cpp_program()
    lines = llvm_frames(program, list(code_range(program)))
    after = next(address for address in list(lines)[1:]
                 if len(lines[address - 1]) == len(lines[address]) == 1 and lines[address][0][0] == "main"
                 and 0 < lines[address - 1][0][2] != lines[address][0][2] > 0)
    trace = save(perf_trace(program, [[after, after]], str(program)))
    assert query(trace, "select line from stack order by id") == [(lines[after - 1][0][2],), (lines[after][0][2],)]


def test_stubs_are_named_for_their_target_and_versions_are_dropped(tmp_path):
    for flags in [], ["-fcf-protection", "-Wl,-z,ibt,-z,ibtplt"] * (os.uname().machine == "x86_64"):
        program = cpp_program(*flags)
        stubs = {name: int(address, 16) for address, name in
                 re.findall(r"^(\w+) <(\w+)@plt>:", output("objdump", "-d", program), re.M)}
        found = weft_frames(program, [stubs["printf"], stubs["_Znwm"] + 1])
        assert [frames[0][0] for frames in found.values()] == ["printf@plt", "operator new@plt"]
    (tmp_path / "versions").write_text("LIB_1.0 { global: step; local: *; };")
    output("cc", "-shared", "-xc", "-", f"-Wl,--version-script={tmp_path}/versions", "-o", tmp_path / "a.so",
           input='__asm__(".symver old,step@@LIB_1.0,remove"); void old(void) {}')
    address = int(re.search(r"(\w+) T step@@LIB_1.0", output("nm", tmp_path / "a.so"))[1], 16)
    assert weft_frames(tmp_path / "a.so", [address])[address] == [("step", None, 0)]


def test_overloads_have_parameters_only_where_they_collide(save):
    program = cpp_program()
    starts = {name: int(address, 16) for address, name in re.findall(r"(\w+) T (\w+)", output("nm", program))}

    def outermost(*names):
        trace = save(perf_trace(program, [[starts[name]] for name in names], str(program)))
        return [name for name, in query(trace, "select function from stack where parent_id is null order by 1")]
    assert outermost("_ZN3geo5scaleEi", "main") == ["geo::scale", "main"]
    assert outermost("_ZN3geo5scaleEi", "_ZN3geo5scaleEd", "main") == ["geo::scale(double)", "geo::scale(int)", "main"]


def test_the_report_gives_one_line_to_the_modules_that_matter(save):
    p = perf_trace(cpp_program(), [[0x1000 + step] for step in range(199)], "/usr/lib/libgeo.so")
    p.map(1, 5, 0x900000, 0x1000, "/nowhere/rare.so")
    p.map(1, 5, 0xa00000, 0x1000, "/nowhere/unused.so")
    p.sample(500, 5, [0x900000])
    text = prose("report", save(p))
    assert ("Names are missing in libgeo.so (in the stacks of 99.5% of samples). To fetch your distribution's: "
            "DEBUGINFOD_URLS=") in text
    assert "rare.so" not in text.split("Findings")[0] and "unused.so" not in text
    assert pick(tables("symbols", save(p))["modules"], "module self_share problem") == [
        ("libgeo.so", 0.995, "/usr/lib/libgeo.so is not on this machine"),
        ("rare.so", 0.005, "/nowhere/rare.so ran on another machine and has no build id")]


def test_addresses_and_files_that_cannot_be_used_are_refused():
    assert "not 'main'" in refusal("symbols", cpp_program(), "--at", "0x10,main", status=2)
    assert "is not a whole ELF, PE or PDB file" in refusal("symbols", SOURCE, "--at", "10", status=3)


def test_a_run_that_samples_one_more_overload_is_compared_rightly(save, tmp_path):
    program = cpp_program()
    starts = {kind: int(address, 16)
              for address, kind in re.findall(r"(\w+) T _ZN3geo5scaleE(\w)", output("nm", program))}
    runs = [save(perf_trace(program, [[starts[kind]] for kind in kinds], str(program)), name)
            for name, kinds in (("before", "i" * 99), ("after", "i" * 99 + "d"))]
    assert pick(tables("diff", *runs, "--table", "tree")["tree"], "function before after")[0] == (
        "geo::scale", 99000, 100000)
    for trace in runs:
        run("export", trace, "-o", f"{trace}.weft")
    rows = tables("tree", *(f"{trace}.weft" for trace in runs), "--depth", 1)["top_down"]
    assert pick(rows, "function total") == [("geo::scale(int)", 198000), ("geo::scale(double)", 1000)]
    assert tables("tree", runs[0], "--function", "geo::scale(int)")["callers"]


def test_functions_that_gcc_gives_no_mangled_name_are_kept_apart(tmp_path):
    source = """namespace { struct Foo { static int run(int n) { return n * n; } }; }
                namespace geo { static int run(int n) { return n / 7; } }
                volatile int sink;
                void all(int n) { sink = Foo::run(n); sink = geo::run(n); [&] { sink = n % 11; }(); }"""
    output("g++", "-O2", "-g", "-shared", "-fPIC", "-xc++", "-", "-o", tmp_path / "a.so", input=source)
    found = weft_frames(tmp_path / "a.so", list(code_range(tmp_path / "a.so")))
    assert {frames[0][0] for frames in found.values() if len(frames) > 1} == {
        "(anonymous namespace)::Foo::run", "geo::run", "all::{lambda@4}::operator()"}
