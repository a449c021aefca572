"""The console, pipes, Ctrl-C, the browser and PowerShell."""
import fcntl
import json
import os
import pty
import re
import select
import shutil
import signal
import struct
import subprocess
import termios
import tty

from harness import BUILD, EXAMPLE, WEFT, prose, run
from programs import from_conda
from symbol_files import cpp_program, perf_trace
from test_view import FOREVER
from wine import GAME, LINUX_WEFT, other_process, output, until


def on_console(*words, columns=100, typed=b""):
    """Wine's console shows the bytes of a colour as they are, with moves of the cursor between them."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 500, columns, 0, 0))
    tty.setraw(theirs)
    shown = b""
    with subprocess.Popen([WEFT, *words], stdin=theirs, stdout=theirs, stderr=theirs, env={"TERM": "xterm"}) as process:
        os.close(theirs)
        try:
            while select.select([ours], [], [], 5)[0] and (part := os.read(ours, 1 << 16)):
                shown += part
                if typed and b"weft>" in re.sub(rb"\x1b\[\?25[lh]", b"", shown):
                    typed = os.write(ours, typed) and b""
        except OSError:
            process.wait()
        process.kill()
        os.close(ours)
    assert process.returncode == 0, shown
    return re.sub(r"\x1b\[(\?25[lh]|K)", "", shown.decode()).replace("\x1b[1C", " ")


def test_a_console_gets_colour_and_utf8_and_a_pipe_only_utf8(save):
    trace = save("main;работа 7\n".encode())
    shown, piped = on_console("top", trace), run("top", trace).stdout
    assert "\x1b[1m" in shown and "работа" in shown
    assert "работа" in piped and not re.search("[\x1b\r]", piped)


def test_the_sql_shell():
    assert "É42" in on_console("query", GAME, typed="select 'É' || (6 * 7);\r.quit\r".encode())


def test_a_closed_pipe_ends_it_quietly():
    with subprocess.Popen([WEFT, "events", EXAMPLE, "--limit", "0"], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as p:
        p.stdout.read(1), p.stdout.close()
        assert (p.stderr.read(), p.wait()) == (b"", 141)


def test_ctrl_c_leaves_the_older_output_and_no_temporary_file(save, tmp_path):
    older, temporary = save(b"older", "out.csv"), tmp_path / "temporary"
    temporary.mkdir()
    with subprocess.Popen([WEFT, "query", EXAMPLE, "--sql", FOREVER, "-o", older],
                          env={**os.environ, "TMPDIR": str(temporary)}) as process:
        until(lambda: len(os.listdir(tmp_path)) == 3)
        process.send_signal(signal.SIGINT)
    assert process.returncode != 0 and older.read_bytes() == b"older"
    assert sorted(os.listdir(tmp_path)) == ["out.csv", "temporary"]
    until(lambda: not list(temporary.glob("weft*")))


def test_the_browser_is_given_an_address_that_has_no_token_and_works_once(tmp_path):
    with subprocess.Popen([WEFT, "view", GAME], cwd=tmp_path, stdout=subprocess.PIPE, text=True,
                          env={**os.environ, "BROWSER": str(other_process())}) as viewer:
        try:
            token = viewer.stdout.readline().strip().partition("token=")[2]
            until((tmp_path / "browser.txt").exists)
        finally:
            viewer.send_signal(signal.SIGINT)
    url, first, second = re.split(r"HTTP/1\.\d ", (tmp_path / "browser.txt").read_text())
    assert token not in url and f"Location: /?token={token}" in first and second.startswith("403")


def powershell(script, **options):
    return output(from_conda("pwsh") / "pwsh", "-NoProfile", "-NonInteractive", "-Command", script, **options,
                  env={**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}", "POWERSHELL_TELEMETRY_OPTOUT": "1",
                       "POWERSHELL_UPDATECHECK": "Off", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"})


def test_suggested_commands_run_in_powershell(tmp_path):
    lines = []
    for name in "it's a trace", "$home`n;(1),@{2}#", "‘curly’", "-dash", "@splat", "1kb":
        shutil.copy(EXAMPLE, tmp_path / name)
        [line] = re.findall(r"^ {3}(weft .*)", run("report", "--", name, cwd=tmp_path).stdout, re.M)[:1]
        lines.append(line + " --format json | ConvertFrom-Json | ConvertTo-Json -Depth 9 -Compress")
    answers = list(map(json.loads, powershell("\n".join(lines), cwd=tmp_path).splitlines()))
    assert len(answers) == len(lines) and all(answer["summary"] == answers[0]["summary"] for answer in answers)


def test_powershell_completes():
    offers = {"weft EXC": "exceptions", "weft top --we": "--weight", "weft export --to p": "parquet perfetto pprof",
              "weft.exe check --format j": "json junit", "weft frames --kind ": "engine graphic"}
    script = f". {BUILD}/manual/weft-completion.ps1\n" + "\n".join(
        f"((TabExpansion2 '{line}' {len(line)}).CompletionMatches.CompletionText | Sort-Object) -join ' '"
        for line in offers)
    assert powershell(script).splitlines() == list(offers.values())


def test_symbols_says_that_no_elf_file_is_read(save):
    assert "reads no ELF files" in run("symbols", LINUX_WEFT, "--at", "10000", status=3).stderr
    assert "reads no ELF files" in prose("symbols", save(perf_trace(cpp_program(), [[0x1100]])))
