"""Runs the program that was built, and finds the files that tests read."""
import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WEFT_BUILD", ROOT / "build"))
WEFT = BUILD / "weft"
SETTINGS = (BUILD / "CMakeCache.txt").read_text()
HAS_VIEWER = "WEFT_VIEWER:BOOL=ON" in SETTINGS
IS_SANITIZED = any(f"WEFT_{option}:BOOL=ON" in SETTINGS for option in ("FUZZ", "SANITIZE", "SANITIZE_THREADS"))
IS_WINDOWS = (BUILD / "weft.exe").exists()  # which WEFT starts under Wine
EXAMPLE = ROOT / "examples/net10-workstation.nettrace.gz"
CORPUS = Path(os.environ.get("WEFT_CORPUS", ROOT.parent / "shared/corpus"))

needs_elf = pytest.mark.skipif(IS_WINDOWS, reason="weft.exe reads no ELF files")
needs_linux = pytest.mark.skipif(IS_WINDOWS, reason="it needs Linux's programs, signals, limits, links or terminal")


def corpus(pattern):
    """Parameters for each corpus file that matches, or one that skips with a notice."""
    found = [pytest.param(path, id=path.name)
             for path in sorted(CORPUS.glob(pattern)) or sorted((CORPUS.parent / "next").glob(pattern))]
    return found or [pytest.param(None, marks=pytest.mark.skip(reason="no corpus; set WEFT_CORPUS to its folder"))]


def run(*words, status=0, stdin=b"", **options):
    done = subprocess.run([WEFT, *map(str, words)], input=stdin, capture_output=True, timeout=120, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status, done.stderr
    return done


def prose(*words):
    """Text output with its line breaks and padding taken out."""
    return " ".join(run(*words).stdout.split())


def tables(*words, **options):
    return json.loads(run(*words, "--format", "json", **options).stdout)


def pick(rows, columns):
    return [tuple(row[name] for name in columns.split()) for row in rows]


def query(trace, sql, *words):
    return [tuple(row.values()) for row in tables("query", trace, "--sql", sql, *words)["rows"]]


def value(trace, sql, *words):
    [(only,)] = query(trace, sql, *words)
    return only


def health(trace):
    return dict(query(trace, "select name, count from health"))


def refusal(*words, status, **options):
    """The one line that a failure prints."""
    done = run(*words, status=status, **options)
    assert done.stdout == "" and done.stderr.startswith("weft: ") and done.stderr.count("\n") == 1
    return done.stderr
