"""The zip, unpacked away from the build and run in a Wine prefix of its own."""
import os
import re
import subprocess
import xml.etree.ElementTree
import zipfile

import pytest

from harness import BUILD
from symbol_files import dll, etl_trace
from wine import GAME, WINE, for_windows, output

OF_WINDOWS = re.compile(r"api-ms-win-.*|(advapi32|bcrypt|iphlpapi|kernel32|ucrtbase|user32|winhttp|ws2_32)\.dll")


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zip") / "Program Files é"
    [package] = BUILD.glob("weft-*.zip")
    zipfile.ZipFile(package).extractall(folder)
    return folder / package.stem


def test_it_reports_on_an_etl_file_in_a_fresh_prefix(unpacked, tmp_path):
    (tmp_path / "app.etl").write_bytes(bytes(etl_trace(dll(), [[0x1010]] * 50)))
    environment = {"WINEPREFIX": str(tmp_path / "prefix"), "PATH": os.defpath}
    try:
        said = output(WINE, unpacked / "bin/weft.exe", "report", "app.etl", "--symbols", dll().parent, cwd=tmp_path,
                      env=environment)
    finally:
        subprocess.run(["/usr/lib/wine/wineserver64", "-k"], env=environment)
    assert re.search(r"geo::\w+ .*100%", said)


def test_it_needs_nothing_but_windows_and_has_its_licences(unpacked):
    own = {path.name.lower() for path in unpacked.glob("bin/*")}
    needed = re.findall(r"DLL Name: (.*)", output("x86_64-w64-mingw32-objdump", "-p", *unpacked.glob("bin/*")))
    assert {name for name in map(str.lower, needed) if not OF_WINDOWS.fullmatch(name)} == own - {"weft.exe", "weft.dll"}
    licences = " ".join(path.name for path in unpacked.glob("licenses/*"))
    assert [name for name in ("weft sqlite zlib zstd expat iconv lzma bzip2 lz4 vc14 archive jansson microhttpd isal "
                              "unistring iberty xxhash mingw").split() if name not in licences] == []


def test_a_program_uses_the_dll(unpacked):
    program = for_windows("examples/longest.c", "longest.exe", f"-L{unpacked}/lib", "-lweft")
    said = output(WINE, program, GAME, env={**os.environ, "WINEPATH": str(unpacked / "bin")})
    assert re.search(r"^The longest of \d+ slices is", said, re.M)
    listing = output("x86_64-w64-mingw32-objdump", "-p", unpacked / "bin/weft.dll")
    header = re.sub(r"/\*.*?\*/|typedef[^;]*;", "", (unpacked / "include/weft/weft.h").read_text(), flags=re.S)
    assert set(re.findall(r"^\t\[ *\d+] ([a-zA-Z_]\w*)$", listing, re.M)) == set(re.findall(r"\b(weft_\w+)\(", header))


def test_the_profile_for_wpr_refers_only_to_what_it_declares(unpacked):
    elements = list(xml.etree.ElementTree.parse(unpacked / "share/weft/weft.wprp").iter())
    referred = {element.get("Value") for element in elements if element.tag.endswith("Id")}
    assert referred and referred <= {element.get("Id") for element in elements}
