"""Fetching symbols, from a store and a debuginfod that these tests serve on loopback."""
import functools
import http.server
import os
import shutil
import socket
import threading
from urllib.error import URLError
from urllib.request import urlopen

import pytest

from harness import IS_WINDOWS, needs_elf, needs_linux, pick, query, run, tables
from symbol_files import (BASE, IMAGE_ID, address_on, build_id, cpp_program, dll, etl_trace, pdb_identity, perf_trace,
                          store_path, weft_frames)
from test_record import started, until

NAMES = "select function from stack order by id"
HOT_NAMES = [("geo::scale",), ("geo::sum",), ("geo::mix",)]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for variable in list(os.environ):
        if variable.lower().endswith("_proxy") or variable == "XDG_CACHE_HOME":
            monkeypatch.delenv(variable)
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    if IS_WINDOWS:  # whose own folders Wine chooses
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home/.cache"))
    return tmp_path / "home"


@pytest.fixture
def store(tmp_path):
    """Serves the DLL's PDB file, and notes each request in `asked`."""
    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            server.asked.append(self.path)

        def log_message(self, *_):
            pass
    pdb = tmp_path / "served" / store_path(dll())
    pdb.parent.mkdir(parents=True)
    shutil.copy(dll().with_suffix(".pdb"), pdb)
    server = http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=tmp_path / "served"))
    server.asked, server.pdb, server.url = [], pdb, f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def etl(save):
    return save(etl_trace(dll(), [[address_on(dll(), "the hot line", "scale")]]))


def problem(trace, *words):
    return tables("symbols", trace, *words)["modules"][0]["problem"]


def test_an_etl_is_named_from_a_served_store_and_then_from_the_cache(store, etl, home):
    assert query(etl, NAMES) != HOT_NAMES and store.asked == []
    assert query(etl, NAMES, "--symbols", store.url + "/") == HOT_NAMES
    assert (home / ".cache/weft/symbols" / store_path(dll())).read_bytes() == store.pdb.read_bytes()
    assert query(etl, NAMES, "--symbols", store.url) == query(etl, NAMES) == HOT_NAMES
    assert store.asked == ["/" + store_path(dll())]


@pytest.mark.parametrize("path", ["srv*{cache}*{url}", "SRV*{cache}*{url}", "cache*{cache};srv*{url}",
                                  r"C:\gone;symsrv*symsrv.dll*{cache}*{url};"])
def test_the_symbol_path_of_windows(store, etl, tmp_path, monkeypatch, path):
    monkeypatch.setenv("_NT_SYMBOL_PATH", path.format(cache=tmp_path / "new/cache", url=store.url))
    assert query(etl, NAMES) == HOT_NAMES and (tmp_path / "new/cache" / store_path(dll())).exists()


def test_a_saved_trace_and_a_binary_are_named_too(store, etl, tmp_path, home, monkeypatch):
    run("export", etl, "-o", tmp_path / "saved.weft")
    monkeypatch.setenv("_NT_SYMBOL_PATH", "srv*" + store.url)
    assert query(tmp_path / "saved.weft", NAMES) == query(tmp_path / "saved.weft", NAMES) == HOT_NAMES
    shutil.rmtree(home / ".cache")
    [frames] = weft_frames(shutil.copy(dll(), tmp_path), [address_on(dll(), "the hot line", "scale")]).values()
    assert [(name,) for name, _, _ in reversed(frames)] == HOT_NAMES and len(store.asked) == 2


def test_a_command_that_shows_no_names_asks_nothing(store, etl):
    for command in "info", "threads", "cores":
        run(command, etl, "--symbols", store.url)
    assert store.asked == []


def test_only_modules_with_a_real_share_are_asked_for_and_a_miss_only_once(store, save):
    store.pdb.unlink()
    t = etl_trace(dll(), [[0x1000]] * 999)
    t.classic(0, IMAGE_ID, 36, t.pack("PI16sI", 2 * BASE, 100, bytes(16), 1) + b"rare.pdb\0", version=2, pid=100)
    t.image(0, 100, 2 * BASE, 0x1000, "rare.dll")
    t.sample(10**7, 1, 2 * BASE)
    for _ in range(2):
        assert problem(save(t), "--symbols", store.url) == f"geo.pdb was not found; {store.url[7:]} does not have it"
    assert store.asked == ["/" + store_path(dll())]


@pytest.mark.parametrize("answer", [lambda: b"<html>Sign in</html>",
                                    lambda: dll("-g0").with_suffix(".pdb").read_bytes()])
def test_a_wrong_answer_is_not_kept(store, etl, home, answer):
    store.pdb.write_bytes(answer())
    assert problem(etl, "--symbols", store.url).endswith("failed: it sent a file that is damaged, or of another build")
    assert [path for path in home.rglob("*") if path.is_file() and path.stat().st_size] == []
    assert problem(etl, "--symbols", store.url).endswith("does not have it") and len(store.asked) == 1


def test_a_server_that_does_not_answer_is_left_alone_and_its_password_is_not_shown(etl, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://me:secret@127.0.0.1:{closed.getsockname()[1]}"
        assert f"; {url.split('@')[1]} failed: " in problem(etl, "--symbols", url)
        assert problem(etl, "--symbols", url).endswith("failed: it did not answer a few minutes ago")
        run("export", etl, "-o", tmp_path / "saved.weft", "--symbols", url)
        assert "secret" not in run("report", etl, "--symbols", url).stdout
    assert b"secret" not in (tmp_path / "saved.weft").read_bytes()


@pytest.mark.parametrize("name, asked", [(b"..", None), (b"C:", None), (b"a\nb.pdb", None),
                                         (b"../../geo.pdb", "geo.pdb"),
                                         (b"%2e%2e a#.pdb", "%252e%252e%20a%23.pdb"),
                                         pytest.param(b"a?b.pdb", "a%3Fb.pdb", marks=needs_linux)])
def test_a_name_from_a_trace_stays_in_the_cache(store, save, tmp_path, name, asked):
    trace = save(etl_trace(dll(), [[0x1000]], (*pdb_identity(dll())[:2], name)))
    before = set(tmp_path.rglob("*"))
    run("top", trace, "--symbols", f"srv*{tmp_path}/home/cache*{store.url}")
    assert [path.split("/")[1] for path in store.asked] == [asked] * bool(asked)
    assert all(path.is_relative_to(tmp_path / "home") for path in set(tmp_path.rglob("*")) - before)


@pytest.fixture(scope="module")
def debuginfod(tmp_path_factory):
    if not shutil.which("debuginfod"):
        pytest.skip("no debuginfod")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]

    def has_program():
        try:
            return urlopen(f"http://127.0.0.1:{port}/buildid/{build_id(cpp_program())}/debuginfo").read()
        except (URLError, ConnectionError):
            return False
    database = tmp_path_factory.mktemp("debuginfod") / "index"
    with started("debuginfod", "-F", "-p", port, "-d", database, "-c", 1, cpp_program().parent):
        until(has_program)
        yield f"http://127.0.0.1:{port}"


@pytest.mark.parametrize("by_variable", [True, False])
@needs_elf
def test_debuginfod(debuginfod, save, monkeypatch, by_variable):
    trace = save(perf_trace(cpp_program(), [[address_on(cpp_program(), "the hot line", "scale")]]))
    assert query(trace, NAMES) != HOT_NAMES
    with monkeypatch.context() as patch:
        patch.setenv("DEBUGINFOD_URLS", debuginfod * by_variable)
        assert query(trace, NAMES, *["--symbols", debuginfod] * (not by_variable)) == HOT_NAMES
    assert query(trace, NAMES) == HOT_NAMES


@needs_elf
def test_what_debuginfod_lacks_is_told(debuginfod, save, monkeypatch):
    monkeypatch.setenv("DEBUGINFOD_URLS", debuginfod)
    assert pick(tables("symbols", save(perf_trace(cpp_program("-O1"), [[0x1100]])))["modules"], "problem") == [
        ("/nowhere/geo is not on this machine; DEBUGINFOD_URLS does not have it",)]


@needs_elf
def test_a_wrong_file_from_a_debuginfod_does_not_block_the_right_one(store, save, tmp_path, monkeypatch):
    trace = save(perf_trace(cpp_program(), [[address_on(cpp_program(), "the hot line", "scale")]]))
    for server, program in ("wrong", cpp_program("-O1")), ("right", cpp_program()):
        folder = tmp_path / "served" / server / "buildid" / build_id(cpp_program())
        folder.mkdir(parents=True)
        shutil.copy(program, folder / "debuginfo")
        monkeypatch.setenv("DEBUGINFOD_URLS", f"{store.url}/{server}")
        assert (query(trace, NAMES) == HOT_NAMES) == (server == "right")
