"""The docs say what the program does."""
import re
import shlex
import subprocess
import sys

import pytest

from harness import ROOT, WEFT, needs_linux, run

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
SHOWN = [command for page in PAGES for block in re.findall(r"```sh\n(.*?)```", page.read_text(), re.S)
         for command in re.findall(r"^(?:build/)?weft (?!view)(.*examples/.*)", block.replace("\\\n", " "), re.M)]


@needs_linux
def test_the_reference_is_up_to_date(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/reference.py", WEFT, tmp_path], check=True)
    for page in "tables.md", "commands.md", "findings.md":
        assert (tmp_path / page).read_text() == (ROOT / "docs" / page).read_text(), "run `make docs`"


@pytest.mark.parametrize("command", SHOWN)
def test_a_command_in_the_docs_gives_an_answer(command):
    assert run(*shlex.split(command, comments=True), cwd=ROOT).stdout.count("\n") >= 2


def test_the_readme_shows_real_output():
    shown = re.search(r"```text\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
    report = run("report", "examples/journal.weft.zip", cwd=ROOT).stdout
    assert all(part in report for part in shown.split("…\n"))


def test_the_docs_show_commands_and_their_links_lead_somewhere():
    assert len(SHOWN) >= 10
    for page in PAGES:
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), (page, link)
