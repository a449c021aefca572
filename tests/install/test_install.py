"""Weft as a stranger gets it: from a git URL, as a package, and through CMake and pkg-config. Each clone and build
folder is gone before what came of it is run."""
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
GAME = "share/doc/weft/examples/game.capture.gz"
JOBS = str(os.cpu_count())
PROJECT = """cmake_minimum_required(VERSION 3.21)
project(longest C)
%s
foreach(kind weft static)
  add_executable(with_${kind} longest.c)
  target_link_libraries(with_${kind} PRIVATE weft::${kind})
endforeach()
"""


def output(*words, cwd="/", **environment):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "GIT_", "WEFT"))}
    done = subprocess.run(list(map(str, words)), cwd=cwd, env={**inherited, **environment}, capture_output=True,
                          text=True, timeout=1800)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    """A repository of the working tree as it is now."""
    folder = tmp_path_factory.mktemp("origin") / "weft.git"
    output("git", "init", "-q", "--bare", "-b", "main", folder)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid",
           "--git-dir", folder, "--work-tree", ROOT]
    output(*git, "add", "-A", cwd=ROOT)
    output(*git, "commit", "-qm", "All", cwd=ROOT)
    return folder.as_uri()


@pytest.fixture(scope="module")
def made(url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    clone = folder / "a clone"
    output("git", "clone", "-q", url, clone)
    output("make", "install", "PREFIX=/opt/weft", f"DESTDIR={folder}/staged", cwd=clone, CC="gcc",
           CCACHE_BASEDIR=str(clone))
    if shutil.which("micromamba"):
        output("make", "wheel", cwd=clone, CCACHE_BASEDIR=str(clone))
        shutil.move(*clone.glob("build/weft-*.whl"), folder)
    output("make", "package", cwd=clone, CCACHE_BASEDIR=str(clone))
    [package] = clone.glob("build/weft_*.deb")
    shutil.move(package, folder / "weft.deb")
    shutil.move(clone / "build/installed.txt", folder)
    shutil.rmtree(clone)
    output("dpkg-deb", "-x", folder / "weft.deb", folder / "unpacked")
    return folder


@pytest.fixture(params=["staged/opt/weft", "unpacked/usr"])
def prefix(made, request):
    return made / request.param


def test_it_reports_and_serves_its_viewer(prefix):
    assert "Findings" in output(prefix / "bin/weft", "report", prefix / GAME)
    with subprocess.Popen([prefix / "bin/weft", "view", "--no-open", prefix / GAME], stdout=subprocess.PIPE) as server:
        said = server.stdout.readline()
        server.terminate()
    assert b"http://127.0.0.1:" in said


def test_the_list_of_installed_files_is_whole(made):
    staged = made / "staged"
    assert set((made / "installed.txt").read_text().splitlines()) == {
        f"/{path.relative_to(staged)}" for path in staged.rglob("*") if not path.is_dir()}


def test_the_links_of_the_installed_manual_lead_somewhere(prefix):
    links = [page.parent / target for page in prefix.glob("share/doc/weft/**/*.md")
             for target in re.findall(r"]\((?!http)([^)#]+)", page.read_text())]
    assert links and [link for link in links if not link.exists()] == []


def test_the_package_depends_on_what_it_links_to(made):
    depends = {entry.split()[0] for entry in output("dpkg-deb", "-f", made / "weft.deb", "Depends").split(",")}
    linked = output("readelf", "-d", made / "unpacked/usr/bin/weft", *made.glob("unpacked/usr/lib/*/libweft.so.0"))
    owners = {output("dpkg-query", "-S", f"*/{name}").partition(":")[0]
              for name in re.findall(r"NEEDED.*\[(.*)]", linked) if not name.startswith(("libc.", "libm.", "ld-"))}
    assert depends == owners | {"libc6"}


def assert_finds_the_longest(program, trace, **environment):
    assert re.search(r"^The longest of \d+ slices is", output(program, trace, **environment), re.M)


def test_pkg_config(prefix, tmp_path):
    [file] = prefix.glob("lib/**/pkgconfig/weft.pc")
    program = tmp_path / "program"
    shutil.copy(ROOT / "examples/longest.c", tmp_path / "app.c")
    shared, static = re.findall("`(cc app.c .*?)`", (ROOT / "docs/library.md").read_text())
    for command, libraries in (shared, str(file.parents[1])), (static, ""):
        output("sh", "-c", f"{command} -o program", cwd=tmp_path, PKG_CONFIG_PATH=str(file.parent))
        assert_finds_the_longest(program, prefix / GAME, LD_LIBRARY_PATH=libraries)
    output("cc", prefix / "share/doc/weft/examples/game.c", "-I", prefix / "include", "-pthread", "-o", program)


def project_check(folder, lines, *options):
    (folder / "CMakeLists.txt").write_text(PROJECT % lines)
    shutil.copy(ROOT / "examples/longest.c", folder)
    output("cmake", "-S", folder, "-B", folder / "build", *options)
    output("cmake", "--build", folder / "build", "-j", JOBS, CCACHE_BASEDIR=str(folder))
    for kind in "weft", "static":
        assert_finds_the_longest(folder / f"build/with_{kind}", ROOT / "examples/game.capture.gz")


def test_find_package(prefix, tmp_path):
    project_check(tmp_path, "find_package(weft 0.1 REQUIRED)", f"-DCMAKE_PREFIX_PATH={prefix}")


def test_fetch_content_with_clang(url, tmp_path):
    project_check(tmp_path, f"include(FetchContent)\nFetchContent_Declare(weft GIT_REPOSITORY {url} GIT_TAG main)\n"
                  "FetchContent_MakeAvailable(weft)", "-DCMAKE_C_COMPILER=clang", "-DWEFT_WERROR=ON")


def assert_installs(package, folder):
    """Returns the files that Python has mapped once it has used the package."""
    output("/usr/bin/python3", "-m", "venv", "--without-pip", folder / "env")
    (folder / "temporary").mkdir()
    output("/usr/bin/python3", "-m", "pip", "--python", folder / "env/bin/python", "install", "--no-index", package,
           TMPDIR=str(folder / "temporary"), CCACHE_BASEDIR=str(folder))
    shutil.copy(ROOT / "examples/journal.weft.zip", folder)
    assert "append_row" in output(folder / "env/bin/weft", "report", "journal.weft.zip", cwd=folder)
    said = output(folder / "env/bin/python", "-c", """import weft
trace = weft.load("journal.weft.zip")
print(trace.run("report")["findings"][0]["culprit"], trace.view(open_browser=False).url)
print(open("/proc/self/maps").read())""", cwd=folder)
    assert said.startswith("append_row http://127.0.0.1:")
    assert list(folder.glob("env/lib/*/site-packages/weft/py.typed"))
    return set(re.findall(r" (/\S+)$", said, re.M))


@pytest.mark.skipif(not shutil.which("micromamba"), reason="`make wheel` needs micromamba")
def test_the_wheel_brings_its_own_libraries(made, tmp_path):
    mapped = assert_installs(*made.glob("weft-*-manylinux*.whl"), tmp_path)
    for name in "libweft", "libsqlite3", "libarchive", "libdw":
        [path] = [path for path in mapped if Path(path).name.startswith(name)]
        assert path.startswith(str(tmp_path))
    assert list(tmp_path.glob("env/lib/*/site-packages/weft-*/licenses/libarchive*"))


def test_pip_builds_it_from_a_git_url(url, tmp_path):
    assert_installs(f"git+{url}", tmp_path)


def test_it_builds_without_its_optional_parts_and_without_linux_s_own_calls(tmp_path):
    options = [f"-DWEFT_{name}=OFF" for name in ("LIBDW", "LIBSECCOMP", "ISAL", "LIBIBERTY", "VIEWER", "TESTS")]
    output("cmake", "-S", ROOT, "-B", tmp_path / "build", "-DWEFT_WERROR=ON", "-DWEFT_OS=unix", *options)
    output("cmake", "--build", tmp_path / "build", "-j", JOBS, "-t", "weft")
    program = tmp_path / "build/weft"
    assert not re.search("libdw|libelf|libseccomp|libisal", output("ldd", program))
    assert not re.search("^ *record ", output(program, "--help"), re.M)
    assert "Solve" in output(program, "slices", ROOT / "examples/game.capture.gz")
    words = "gc", ROOT / "examples/net10-workstation.nettrace.gz"
    assert output(program, *words, "--memory", "1M") == output(program, *words)


def test_the_man_page_has_all_that_the_help_has(prefix):
    page = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n", prefix / "share/man/man1/weft.1"],
                          capture_output=True, text=True)
    assert page.stderr == ""
    reference = (ROOT / "docs/commands.md").read_text()
    for term in re.findall(r"^  (weft \w+|--[\w-]+)", reference, re.M):
        assert term in page.stdout


COMPLETIONS = [("weft exc", {"exceptions"}), ("weft top --we", {"--weight"}), ("weft gc --we", set()),
               ("weft export --to p", {"perfetto", "pprof", "parquet"}), ("weft check --format j", {"json", "junit"}),
               ("weft gc --table col", {"collections"}), ("weft frames --kind ", {"engine", "graphic"})]


@pytest.mark.parametrize("line, offers", COMPLETIONS)
def test_bash_completes(prefix, line, offers):
    script = f'. "$0"; COMP_WORDS=({line}); COMP_CWORD={line.count(" ")}; _weft; echo "${{COMPREPLY[@]}}"'
    assert set(output("bash", "-c", script, prefix / "share/bash-completion/completions/weft").split()) == offers


@pytest.mark.parametrize("line, offers", COMPLETIONS[:2] + COMPLETIONS[3:])
def test_fish_completes(prefix, tmp_path, line, offers):
    said = output("fish", "-c", f"source {prefix}/share/fish/vendor_completions.d/weft.fish; complete -C '{line}'",
                  HOME=str(tmp_path), PATH=f"{prefix}/bin:{os.environ['PATH']}")
    assert {entry.split()[0] for entry in said.splitlines()} == offers


@pytest.mark.parametrize("line, offers", [case for case in COMPLETIONS if len(case[1]) == 1])
def test_zsh_completes(prefix, tmp_path, line, offers):
    """In a terminal: Tab, and then `echo` in front of the line."""
    [file] = prefix.glob("share/zsh/*/_weft")
    script = f"""zmodload zsh/zpty; zpty z zsh -f
        zpty -w z 'bindkey -e; fpath+={file.parent}; autoload compinit; compinit -u -D; echo re""ady'
        zpty -r z said '*ready*'
        zpty -w z $'{line}\\t\\C-aecho be""gin \\C-e e""nd'; zpty -r z said '*begin*end*'; zpty -d z; print -r $said"""
    said = output("timeout", "60", "zsh", "-fc", script, HOME=str(tmp_path), TERM="xterm")
    completed = re.search("begin (.*) end", said)
    assert {completed[1].split()[-1].rstrip("=")} == offers


def test_what_any_posix_system_gets_compiles_and_links_for_macos(tmp_path):
    """Against macOS's own headers and list of functions. Those of three libraries are Debian's, and are not linked."""
    found = subprocess.run([ROOT / "scripts/conda", "zig"], capture_output=True, text=True)
    if found.returncode:
        pytest.skip(found.stderr)
    for name in "md5.h", "sha1.h", "sha2.h", "histedit.h", "editline", "*/curl":
        [header] = Path("/usr/include").glob(name)
        (tmp_path / header.name).symlink_to(header)
    compiler = [Path(found.stdout.strip(), "zig"), "cc", "-target", "aarch64-macos", "-std=c17", "-D_GNU_SOURCE",
                "-Wall",
                "-Wextra", "-Werror", "-Wno-missing-field-initializers", '-DWEFT_VERSION="0"', "-I", ROOT / "src",
                "-isystem", tmp_path]
    sources = {path for side in ("posix", "unix", "generic") for path in ROOT.glob(f"src/os/{side}/*.c")}
    with_libraries = {path for path in sources if path.stem in ("digest", "http", "prompt")}
    for source in *with_libraries, ROOT / "examples/longest.c":
        output(*compiler, "-I", ROOT / "include", "-c", source, "-o", tmp_path / "object.o")
    output(*compiler, "-shared", *(sources - with_libraries), "-o", tmp_path / "libos.dylib")
