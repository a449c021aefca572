"""The command line, and what is printed."""
import csv
import io
import json
import os
import pty
import re
import resource
import select
import subprocess
import termios
import time

import pytest

from harness import BUILD, EXAMPLE, WEFT, needs_linux, prose, query, refusal, run, tables
from nettrace import Nettrace

COMMANDS = re.findall(r"^  ([a-z]+)  +[A-Z]", run("--help").stdout, re.M)
REPORTS = [name for name in COMMANDS
           if name not in "query export merge watch diff baseline check view record mcp".split()]
NASTY = '=cmd|"x",\n\x1b[31m\u202e\ud800'


class Terminal:
    """The program on a terminal of its own."""

    def __init__(self, *words, columns=80, stdin=None, **env):
        self.near, far = pty.openpty()
        termios.tcsetwinsize(far, (24, columns))
        env = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **env}
        self.child = subprocess.Popen([WEFT, *map(str, words)], stdin=stdin or far, stdout=far, stderr=far, env=env)
        os.close(far)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.child.kill()
        self.child.wait()
        os.close(self.near)

    def read(self, until=None):
        seen = b""
        while not (until and until.encode() in seen):
            assert select.select([self.near], [], [], 60)[0], seen
            try:
                seen += os.read(self.near, 65536)
            except OSError:
                assert until is None, seen
                break
        return seen.decode(errors="replace")

    def type(self, keys, until):
        os.write(self.near, keys.encode())
        return self.read(until)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(command):
    assert f"Example\n  weft {command} " in run(command, "--help").stdout


@pytest.mark.parametrize("command", REPORTS)
def test_each_format_is_sound_and_the_same_for_any_number_of_threads(command, save):
    for trace in EXAMPLE, save(Nettrace()):
        assert all(isinstance(rows, list) for rows in tables(command, trace).values())
        rows = list(csv.reader(io.StringIO(run(command, trace, "--format", "csv").stdout)))
        assert len({len(row) for row in rows}) == 1
        text = run(command, trace, "--jobs", 1).stdout
        assert text == run(command, trace, "-j7").stdout and "\x1b" not in text


@pytest.mark.parametrize("words, message", [
    (["reprot", "x"], "did you mean 'report'"),
    (["gc", "x", "--proces", "1"], "did you mean --process"),
    (["gc", "x", "--json"], "did you mean --format json"),
    (["gc", "x", "--sql", "1"], "gc has no option --sql"),
    (["gc", "x", "--format", "xml"], "text|csv|json"),
    (["gc", "x", "--limit"], "needs a value"),
    (["gc", "x", "--limit", "-3"], "a number of rows"),
    (["gc", "x", "--time", "1..2"], "with units"),
    (["gc", "x", "--time", "2s..1s"], "ends after it starts"),
    (["gc", "x", "--interval", "0"], "such as 50ms"),
    (["gc", "x", "--table", "pauses"], "collections"),
    (["gc", "x", "--input-format", "pdf"], "nettrace"),
    (["gc"], "needs a trace"),
    ([EXAMPLE], "did you mean `weft report "),
    (["runtime", EXAMPLE, "--interval", "1ns", "--format", "csv"], "use a longer --interval"),
])
def test_wrong_usage(words, message):
    assert message in refusal(*words, status=2)


def test_text_from_a_trace_stays_text(save):
    t = Nettrace()
    t.process(NASTY)
    t.throw(5, NASTY, NASTY, stack=["N." + NASTY])
    t.sample(6, ["N." + NASTY])
    t.own(7, NASTY.replace("\ud800", "") + "Start")
    path = save(t)
    for command in REPORTS:
        for form in ("text", "csv", "json"):
            assert not re.search("[\x1b\u202e]", run(command, path, "--format", form).stdout)
    assert not re.search("[\x1b\u202e]", run("diff", EXAMPLE, path, "--limit", "all").stdout)
    assert not re.search("[\x1b\u202e]", refusal("gc", path, "--process", "none", status=3))
    clean = NASTY.replace("\ud800", "\ufffd")
    assert tables("exceptions", path)["throws"][0]["message"] == clean
    [row] = csv.DictReader(io.StringIO(run("exceptions", path, "--format", "csv").stdout))
    assert row["message"] == "'" + clean.replace("\x1b", "\\u001b").replace("\u202e", "\\u202e")


@pytest.mark.parametrize("name", ["it's", "a\x1b[0m\\'b", os.fsdecode(b"latin \xe9")])
@needs_linux
def test_a_suggested_command_runs_as_it_is_shown(tmp_path, name):
    (tmp_path / name).write_bytes(EXAMPLE.read_bytes())
    command = re.search(r"^ +(weft .*)$", run("report", name, cwd=tmp_path).stdout, re.M)[1]
    subprocess.run(["bash", "-c", f"{BUILD}/{command}"], cwd=tmp_path, check=True, capture_output=True)


def test_slices_are_chosen_by_pattern_everywhere(save):
    path = save(json.dumps([{"ph": "X", "name": f"Tick {i}", "ts": 10 * i, "dur": i} for i in (1, 2, 3)]).encode())
    assert query(path, "select dur from frame", "--frame-slice", "tick *") == [(1000,), (2000,), (3000,)]
    assert query(path, "select name from slice", "--within", "*2,*3") == [("Tick 2",)]


def test_letter_case_is_ignored_in_any_script(save):
    path = save(json.dumps([
        {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "Éditeur.exe"}},
        {"ph": "M", "name": "thread_name", "pid": 1, "tid": 2, "args": {"name": "Поток"}},
        *({"ph": "X", "name": name, "pid": 1, "tid": 2, "ts": 0, "dur": 1} for name in ("οδός", "odos"))]).encode())
    chosen = tables("slices", path, "--name", "ΟΔ*Σ", "--process", "éDITEUR", "--thread", "пОТОК")["names"]
    assert [row["name"] for row in chosen] == ["οδός"]
    assert "οδός" in prose("tree", path, "--function", "ΔΌ")


def test_a_question_mark_is_one_character(save):
    path = save(json.dumps([{"ph": "X", "name": name, "ts": 0, "dur": 1} for name in ("café", "cafés")]).encode())
    assert [row["name"] for row in tables("slices", path, "--name", "caf?")["names"]] == ["café"]


def test_a_function_may_have_wildcards():
    assert "HotLoop" in prose("tree", EXAMPLE, "--function", "hot*p")


def test_a_kind_of_sample_that_is_not_there_is_told_from_those_that_are():
    assert re.search("kind 'cpu'; the trace has .*managed", refusal("top", EXAMPLE, "--kind", "cpu", status=3))


def test_text_is_aligned_by_width_with_human_units(save):
    t = Nettrace()
    t.tick(1, "世界", 1_500_000)
    t.tick(2, "B", 20_000)
    assert run("allocs", save(t), "--table", "types").stdout == (
        "  bytes  share  large  events  type\n"
        "1.50 MB  98.7%      0       1  世界\n"
        "20.0 kB   1.3%      0       1  B\n")
    assert run("query", EXAMPLE, "--sql", "select '世界' a, null b union all select 'x', 10").stdout == (
        "a        b\n世界  NULL\nx       10\n")


def test_a_limit_is_told():
    assert "and 37 more" in prose("gc", EXAMPLE, "--table", "collections", "--limit", 2)
    assert len(tables("gc", EXAMPLE)["collections"]) == 39


def test_what_was_not_recorded_says_how_to_record_it(save):
    assert "--clrevents contention" in prose("locks", save(Nettrace()))


@needs_linux
def test_output_goes_to_a_file_whole_or_not_at_all(save, tmp_path):
    out, trace = save(b"older", "out"), save(EXAMPLE.read_bytes())
    refusal("gc", trace, "--process", "none", "-o", out, status=3)
    refusal("events", save(Nettrace(), "empty"), "-o", tmp_path / "absent/out", status=3)
    assert "File too large" in refusal("tables", "-o", out, status=3,
                                       preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
    assert "would be overwritten" in refusal("gc", trace, "-o", trace, status=2)
    assert out.read_bytes() == b"older" and len(list(tmp_path.iterdir())) == 3
    assert run("gc", trace, "--format", "json", "-o", out).stdout == ""
    assert len(json.loads(out.read_text())["collections"]) == 39


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    path = tmp_path_factory.mktemp("gate") / "baseline.json"
    run("baseline", EXAMPLE, "--name", "example", "-o", path)
    return path


def words_of(command, trace, baseline):
    """What a command needs to run on a trace."""
    return [command, trace, *{"query": ["--sql", "select 1"], "diff": [trace], "check": ["--baseline", baseline],
                              "baseline": ["--name", "x"]}.get(command, [])]


@pytest.mark.parametrize("command, name, form", [
    *[(command, "out.json", "json") for command in [*REPORTS, "query", "diff", "check"]],
    ("report", "out.html", "html"), ("report", "OUT.HTM", "html"), ("top", "out.csv", "csv"),
    ("check", "out.md", "markdown"), ("check", "out.xml", "junit"), ("diff", "out.folded", "folded"),
    ("gc", "out.txt", "text"), ("gc", "out.log", "text"), ("gc", "run.1", "text"), ("gc", "json", "text")])
def test_the_extension_of_the_output_names_its_format(tmp_path, baseline, command, name, form):
    words = words_of(command, EXAMPLE, baseline)
    run(*words, "-o", tmp_path / name)
    assert (tmp_path / name).read_text() == run(*words, "--format", form).stdout


def test_a_format_that_is_given_wins_over_the_extension(tmp_path):
    run("gc", EXAMPLE, "--format", "json", "-o", tmp_path / "out.html")
    assert len(json.loads((tmp_path / "out.html").read_text())["collections"]) == 39


@pytest.mark.parametrize("command, name, message", [
    ("top", "out.html", "top cannot write .html; it writes .txt, .csv, .json"),
    ("report", "out.md", "it writes .txt, .csv, .json, .html"), ("gc", "out.svg", "cannot write .svg"),
    ("query", "out.json.gz", "cannot write .gz"), ("top", "out.pprof", "weft export"),
    ("top", "out.speedscope.json", "weft export"), ("baseline", "out.csv", "is JSON"),
    ("merge", "out.html", "cannot be written as .html"), ("export", "out.html", "export needs --to")])
def test_an_extension_that_would_mislead_is_refused(tmp_path, command, name, message):
    assert message in refusal(*words_of(command, EXAMPLE, None), "-o", tmp_path / name, status=2)
    assert not list(tmp_path.iterdir())


def test_an_export_is_not_named_for_a_compression_that_it_lacks(tmp_path):
    assert "only as .gz" in refusal("export", EXAMPLE, "--to", "chrome", "-o", tmp_path / "a.json.xz", status=2)


@pytest.mark.parametrize("command", ["gc", "export"])
@needs_linux
def test_output_goes_through_links_to_a_file_that_is_not_there_yet(tmp_path, command):
    (tmp_path / "kept").mkdir()
    (tmp_path / "out.json").symlink_to("kept/next")
    (tmp_path / "kept/next").symlink_to("target")
    run(command, EXAMPLE, "-o", tmp_path / "out.json")
    assert (tmp_path / "out.json").is_symlink() and (tmp_path / "kept/next").is_symlink()
    assert json.loads((tmp_path / "kept/target").read_text())
    (tmp_path / "circle.json").symlink_to("circle.json")
    assert "symbolic links" in refusal(command, EXAMPLE, "-o", tmp_path / "circle.json", status=3)


LOSSY = b"main;draw 3\nmain;load 1,200\nmain 4\n"
LOADERS = [name for name in COMMANDS if name not in ("record", "view", "watch", "mcp")]  # which go on running


def lossy_words(command, save, tmp_path):
    trace, baseline = save(LOSSY), tmp_path / "baseline.json"
    metric = ["--metric", "weight=select sum(weight) from sample"]
    run("baseline", trace, "--name", "x", *metric, "-o", baseline)
    return words_of(command, trace, baseline) + {
        "baseline": metric, "export": ["--to", "folded"], "merge": ["-o", tmp_path / "out.pprof"]}.get(command, [])


@pytest.mark.parametrize("command", LOADERS)
def test_a_skipped_line_is_a_warning_in_every_command_and_fails_strict(save, tmp_path, command):
    words = lossy_words(command, save, tmp_path)
    for form in "text", "csv", "json":
        done = subprocess.run([WEFT, *words, "--format", form], capture_output=True, text=True)
        assert done.returncode == 0 or command == "why", done.stderr  # a profile has no slice to explain
        assert "warning: " in done.stderr and "ines could not be understood" in done.stderr, form
        assert "ines could not be understood" in refusal(*words, "--format", form, "--strict", status=3)


@pytest.mark.parametrize("words", [["report", "--format", "html"], ["report", "-o", "out.txt"], ["info", "-o", "out"],
                                   ["query", "--each", "--sql", "select 1"], ["export", "--each"],
                                   ["export", "-o", "out.weft"], ["export", "--to", "parquet", "-o", "out"]])
def test_a_skipped_line_is_told_wherever_the_result_goes(save, tmp_path, words):
    assert "warning: " in run(*words, save(LOSSY), cwd=tmp_path).stderr
    assert "ines could not" in run(*words, save(LOSSY), "--strict", status=3, cwd=tmp_path).stderr


def test_info_lists_the_repairs_that_only_an_analysis_finds(save, tmp_path):
    path = save(json.dumps([{"ph": "B", "name": "a", "ts": 1}, {"ph": "B", "name": "b", "ts": 2},
                            {"ph": "E", "name": "a", "ts": 3}]).encode())
    run("export", path, "-o", tmp_path / "saved.weft")
    for trace in path, tmp_path / "saved.weft":
        for words in [], ["--table", "health"]:
            assert [(row["name"], row["count"]) for row in tables("info", trace, *words)["health"]] == [
                ("unclosed_begin", 1)]
        assert "Slices have no end (1)" in prose("info", trace)


@needs_linux
def test_a_terminal_gets_colour_and_tables_that_fit():
    with Terminal("top", EXAMPLE) as terminal:
        assert "\x1b[1m" in terminal.read()
    with Terminal("top", EXAMPLE, NO_COLOR="1") as terminal:
        text = terminal.read()
    assert "\x1b" not in text and max(map(len, text.splitlines())) <= 80 and "HotLoop" in text


@pytest.mark.parametrize("command", ["gc", "jit", "exceptions", "allocs", "locks", "runtime", "tree", "slices"])
@needs_linux
def test_no_table_is_wider_than_the_terminal(command):
    with Terminal(command, EXAMPLE, NO_COLOR="1") as terminal:
        assert max(map(len, terminal.read().splitlines())) <= 80


@needs_linux
def test_slow_work_shows_progress():
    with Terminal("info", "-", stdin=subprocess.PIPE) as terminal:
        content = EXAMPLE.read_bytes()
        terminal.child.stdin.write(content[:100_000])  # more than a pipe holds, so the program is reading by now
        time.sleep(1.1)
        terminal.child.stdin.write(content[100_000:])
        terminal.child.stdin.close()
        assert "receiving" in terminal.read()


@needs_linux
def test_the_shell_completes_remembers_and_goes_on_after_an_error(tmp_path):
    with Terminal("query", EXAMPLE, HOME=str(tmp_path)) as shell:
        shell.read("weft> ")
        shell.type("select nonsense;\n", until="weft> ")
        shell.type("select count(*) + 1000\n", until="... ")
        assert "1020" in shell.type("from conten\t;\n", until="weft> ")
        os.write(shell.near, b".quit\n")
        assert shell.child.wait(60) == 0
    with Terminal("query", EXAMPLE, HOME=str(tmp_path)) as shell:
        shell.read("weft> ")
        shell.type("\x10\x10\n", until="1020")


@pytest.mark.parametrize("command, kinds", [("allocs", "tick|sampled|object"), ("frames", "engine|graphic")])
def test_help_and_refusal_name_the_same_kinds(command, kinds):
    assert f"--kind {kinds}" in prose(command, "--help")
    assert f"--kind takes {kinds}, not 'cpu'" in refusal(command, EXAMPLE, "--kind", "cpu", status=2)


def test_export_says_that_a_limit_does_not_cut():
    limited = run("export", EXAMPLE, "--to", "folded", "--limit", 1)
    assert limited.stdout == run("export", EXAMPLE, "--to", "folded").stdout
    assert "--limit and --interval do not change what is written" in limited.stderr
