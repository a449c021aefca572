"""The public library. Most checks are in programs/library_check.c and programs/starve.c."""
import json
import os
import re
import subprocess

import pytest

import seeds
from archives import tarred
from harness import BUILD, IS_SANITIZED, ROOT

# A symbol that has been released stays for good.
SYMBOLS = {"WEFT_0.1": """weft_add_memory weft_add_path weft_column_cells weft_column_name weft_column_open
    weft_column_rows weft_column_value weft_export weft_load weft_message weft_query weft_set_in_place weft_set_option
    weft_set_progress weft_table_name weft_trace_free weft_trace_new weft_version""",
           "WEFT_0.2": """
    weft_column_to_arrow weft_command_name weft_interrupt weft_result_find weft_result_free weft_result_headline
    weft_result_table weft_result_text weft_result_verdict weft_result_warning weft_rows_column weft_rows_count
    weft_rows_is_mixed weft_rows_name weft_rows_omitted weft_rows_to_arrow weft_rows_to_arrow_stream weft_rows_value
    weft_run weft_select"""}
SLICES = json.dumps([{"ph": "X", "name": name, "pid": 1, "tid": 1, "ts": 1_700_000_000_000_000 + 10 * i, "dur": dur}
                     for i, (name, dur) in enumerate([("a", 2), ("b", 5), ("a", 4)])]).encode()


def output(*words, **options):
    done = subprocess.run(words, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_it_works_in_a_locale_with_decimal_commas(tmp_path):
    output("localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8")
    environment = {**os.environ, "LOCPATH": tmp_path, "ASAN_OPTIONS": "detect_leaks=0"}  # glibc leaks LOCPATH
    output(BUILD / "tests/library_check", tmp_path, "de_DE.UTF-8", env=environment)


def test_it_works(tmp_path):
    output(BUILD / "tests/library_check", tmp_path)


def test_its_results(tmp_path):
    output(BUILD / "tests/results_check", tmp_path)


def test_the_example_that_runs_commands():
    said = output(BUILD / "tests/hottest", ROOT / "examples/journal.weft.zip").splitlines()
    assert said[0].startswith("append_row (journal.c:8) waits for the disk") and "function=format_row" in said[1]


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer adds symbols of its own")
def test_the_libraries_export_the_header_s_functions_and_no_more():
    listed = {f"{name}@@{version}" for version, names in SYMBOLS.items() for name in names.split()}
    assert set(output("nm", "-Dj", "--defined-only", BUILD / "libweft.so").split()) == listed | set(SYMBOLS)
    names = {symbol.partition("@")[0] for symbol in listed}
    assert set(output("nm", "-gj", "--defined-only", BUILD / "libweft.a").split()) - {"weft.o:"} == names
    assert set(re.findall(r"^WEFT_API .*?(weft_\w+)\(", (ROOT / "include/weft/weft.h").read_text(), re.M)) == names
    assert "[libweft.so.0]" in output("readelf", "-d", BUILD / "libweft.so")


@pytest.mark.parametrize("compiler", ["cc -std=c99 -xc", "c++ -std=c++11 -xc++"])
def test_the_header_stands_alone(compiler):
    output(*compiler.split(), "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only", ROOT / "include/weft/weft.h")


def starved_inputs():
    inputs = {name: contents[0] for name, contents in seeds.seeds().items()
              if name not in ("baseline", "ctf", "mcp", "pe") and not name.startswith(("xpress", "lznt1"))}
    text, stream = seeds.test_ctf.kernel()
    return {**inputs, "zstd": seeds.seeds()["any"][1], "ctf": tarred(metadata=text, stream=stream),
            "weft": (ROOT / "tests/stored/model-1.weft.zst").read_bytes()}


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer has its own malloc")
@pytest.mark.parametrize("name", starved_inputs())
def test_any_allocation_may_fail(save, name):
    sql = ("select message from finding; select name, count from health; select count(*), sum(ts % 1000) from event; "
           "select name, percentile(dur, 50) from slice group by 1; select stack_text(stack_id) from sample")
    total, refusals = map(int, output(BUILD / "tests/starve", save(starved_inputs()[name]), sql, "weft", "1").split())
    assert refusals > total / 2 > 100


def test_the_example_in_c(save):
    assert output(BUILD / "tests/longest", save(SLICES)).endswith("The longest of 3 slices is b, with 5000 ns.\n")
