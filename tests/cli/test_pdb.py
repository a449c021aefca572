"""Names, inlined calls and lines from PE and PDB files, and the ETL records that say which belong to a trace."""
import re
import shutil

import pytest

from archives import zipped
from harness import health, pick, prose, query, run, tables
from programs import from_conda
from symbol_files import (BASE, SOURCE, address_on, code_range, dll, etl_trace, line_of, llvm_frames,
                          pdb_identity, random_addresses, readobj, store_path, weft_frames)

CHAIN = "select function, line, inlined from stack order by id"
HOT_CHAIN = [("geo::scale", line_of("the call of sum"), 0), ("geo::sum", line_of("the call of mix"), 1),
             ("geo::mix", line_of("the hot line"), 1)]


def hot_address():
    return address_on(dll(), "the hot line", "scale")


def beside_its_pdb(image, folder):
    """LLVM looks for the PDB file beside the image."""
    for file in image, image.with_suffix(".pdb"):
        shutil.copy(file, folder)
    return folder / image.name


def disagreements(image):
    """For a function with a public symbol LLVM gives that one's mangled name, and it also names padding."""
    addresses = random_addresses(image)
    ours, theirs = weft_frames(image, addresses), llvm_frames(image, addresses)

    def agree(own, other):
        core = re.sub(r"^\?+\$?|@.*", "", other[0])
        return own[2] == other[2] and (not own[2] or own[1] == other[1]) and (core in (own[0] or "") or not own[2])
    assert sum(frames[0][2] > 0 for frames in ours.values()) > len(addresses) / 3
    return [(hex(address), ours[address], theirs[address]) for address in addresses
            if (theirs[address][0][2] or ours[address][0][2]) and
            (len(ours[address]) != len(theirs[address]) or not all(map(agree, ours[address], theirs[address])))]


@pytest.mark.parametrize("target", ["x86_64", "aarch64"])
def test_chains_and_lines_agree_with_llvm(target):
    assert disagreements(dll(target=target))[:3] == []


def test_a_pdb_from_microsoft_s_linker_agrees_with_llvm():
    """Microsoft's compiler ends an inline site with an offset and a length in one step. LLVM misses the rows before
    that step, and keeps the line of the first such row. It also names the padding before some functions."""
    image = from_conda("python.exe") / "python.exe"
    for address, ours, theirs in disagreements(image):
        if ours == [(None, None, 0)]:
            assert theirs[0][1].endswith(".asm"), address
        elif len(ours) == 1:
            assert [ours[0][1:]] == [frame[1:] for frame in theirs] and "stub" in ours[0][0], address  # has aliases
        else:
            assert ours[-1] == theirs[-1], address
            assert [frame[:2] for frame in ours[-len(theirs):]] == [frame[:2] for frame in theirs], address
    # By the disassembly, this is one of the calls that LLVM misses.
    assert "is_potentially_valid_image_base" in {
        frames[0][0] for frames in weft_frames(image, list(code_range(image))).values()}


def test_a_large_pdb_has_the_names_of_its_dll_s_exports():
    """Conda has written its folder into the list of modules, after which LLVM cannot read that."""
    [image] = from_conda("python.exe").glob("python3??.dll")
    exports = {}
    for name, address in re.findall(r"Name: (\w+)\s+RVA: (\w+)", readobj("--coff-exports", image)):
        exports.setdefault(int(address, 16), []).append(name)
    found = {address: frames[-1] for address, frames in weft_frames(image, list(exports)).items() if frames[-1][2]}
    # The linker folds functions with the same code into one, which keeps any of their names.
    assert len(found) > 1200
    assert sum(name in exports[address] for address, (name, _, _) in found.items()) > 0.95 * len(found)


@pytest.mark.parametrize("layout", ["geo.pdb", "{}", "ge/{}"])
def test_a_trace_is_named_from_a_folder_or_a_store(save, tmp_path, layout):
    target = tmp_path / "symbols" / layout.format(store_path(dll()))
    target.parent.mkdir(parents=True)
    shutil.copy(dll().with_suffix(".pdb"), target)
    trace = save(etl_trace(dll(), [[hot_address()]]))
    assert query(trace, CHAIN) == [(f"geo.dll+{hot_address():#x}", None, 0)]
    assert query(trace, CHAIN, "--symbols", tmp_path / "symbols") == HOT_CHAIN
    run("export", trace, "-o", tmp_path / "saved.weft")
    assert query(tmp_path / "saved.weft", CHAIN, "--symbols", tmp_path / "symbols") == HOT_CHAIN


def test_the_pdb_files_of_an_archive_are_used(save):
    trace = save(zipped(**{"run.etl": bytes(etl_trace(dll(), [[hot_address()]])),
                           "symbols/" + store_path(dll()): dll().with_suffix(".pdb").read_bytes()}))
    assert query(trace, CHAIN) == HOT_CHAIN and health(trace) == {}
    assert f"line {line_of('the hot line')} of {SOURCE} has 100%" in prose("source", trace)


@pytest.mark.parametrize("change", [lambda guid, age: (guid[::-1], age), lambda guid, age: (guid, age + 1)])
def test_a_file_of_another_build_is_never_used(save, change):
    guid, age, path = pdb_identity(dll())
    trace = save(etl_trace(dll(), [[hot_address()]], (*change(guid, age), path)))
    assert pick(tables("symbols", trace, "--symbols", dll().parent)["modules"], "unnamed_share names_from problem") == [
        (1, None, f"{dll().parent}/geo.pdb is not of the build that was traced")]


def test_an_image_that_takes_another_s_place_does_not_get_its_names(save):
    t = etl_trace(dll(), [[hot_address()]])
    t.image(10**8, 100, BASE, 0x100000, r"C:\app\other.dll")
    t.sample(10**8 + 1, 1, BASE + hot_address())
    assert pick(tables("top", save(t), "--symbols", dll().parent)["functions"], "module function self_samples")[:2] == [
        ("geo.dll", "geo::mix", 1), ("other.dll", f"other.dll+{hot_address():#x}", 1)]


@pytest.mark.parametrize("damage", [lambda pdb: pdb[:5000], lambda pdb: bytes(len(pdb)), lambda pdb: b""])
def test_exports_stand_in_for_a_damaged_pdb(save, tmp_path, damage):
    (tmp_path / "symbols").mkdir()
    image = beside_its_pdb(dll(), tmp_path / "symbols")
    image.with_suffix(".pdb").write_bytes(damage(image.with_suffix(".pdb").read_bytes()))
    trace = save(etl_trace(dll(), [[hot_address()]]))
    assert query(trace, CHAIN, "--symbols", image.parent) == [("geo::scale", None, 0)]
    [module] = tables("symbols", trace, "--symbols", image.parent)["modules"]
    assert module["names_from"] == f"the exports of {image}"
    assert re.search("geo.pdb is (damaged|empty)", module["problem"])


def test_public_symbols_are_demangled_and_overloads_kept_apart(tmp_path):
    image = dll("-g0")
    exports = {name: int(address, 16) for name, address in
               re.findall(r"Name: (\S+)\s+RVA: (\w+)", readobj("--coff-exports", image))}
    wanted = {"?scale@geo@@YANH@Z": "geo::scale(int)", "?scale@geo@@YANN@Z": "geo::scale(double)",
              "?everything@geo@@YANH@Z": "geo::everything", "??$churn_all@$0BA@@geo@@YANH@Z": "geo::churn_all<16>"}
    for file in image, image.with_suffix(".pdb"):
        found = weft_frames(file, [exports[name] + 1 for name in wanted])
        assert [frames for frames in found.values()] == [[(name, None, 0)] for name in wanted.values()]


def test_the_report_says_how_to_fetch_the_names_of_windows(save):
    trace = save(etl_trace(dll(), [[0x1000]], path=r"C:\Windows\System32\geo.dll"))
    assert (f"Names are missing in geo.dll (in the stacks of 100% of samples). To fetch Microsoft's: "
            f"weft symbols {trace} --symbols https://msdl.microsoft.com/download/symbols") in prose("report", trace)
