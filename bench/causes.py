"""Whether the first finding names the fault that was planted in a program, and whether a diff tells change from noise.

    causes.py WEFT FOLDER    keeps a recording of each known case in FOLDER, as for tests/recordings
"""
import csv
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from inputs import CACHE, ROOT, WORKLOADS, with_dotnet
from timing import rows, verdict

Case = dict[str, str]


def built(name: str, home: Path = CACHE) -> Path:
    folder = home / name
    shutil.copytree(WORKLOADS / "causes" / name, folder, dirs_exist_ok=True)
    subprocess.run(["./build.sh"], cwd=folder, check=True,
                   env={**with_dotnet(), "WEFT_INCLUDE": str(ROOT / "include")})
    return folder


def cases_of(folder: Path) -> list[Case]:
    with open(folder / "cases.tsv", encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))


def recorded(weft: str, folder: Path, command: str, name: str, beside: str = "-") -> Path:
    """`beside` is not recorded. It writes a file when it is ready."""
    python = subprocess.check_output([ROOT / "scripts/conda", "python3.13"], text=True).strip()
    trace, env = folder / f"{name}.weft.zip", with_dotnet()
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        env |= {"CASE": name, "CASE_DIR": scratch, "PATH": f"{python}:{env['PATH']}"}
        with subprocess.Popen(["true" if beside == "-" else beside], cwd=folder, env=env,
                              stdout=subprocess.DEVNULL) as helper:
            while helper.poll() is None and not Path(scratch, "downstream").exists():
                time.sleep(0.02)
            subprocess.run([Path(weft).resolve(), "record", "-o", trace, "--", *shlex.split(command)], cwd=folder,
                           env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return trace


def is_right(findings: list[dict[str, Any]], case: Case) -> bool:
    if case["cause"] == "none":
        return all(finding["severity"] != "warning" for finding in findings)
    return any(finding["cause"] in case["cause"].split("|")
               and (finding["severity"] == "warning" or finding["cause"] == "cpu")
               and any(name in re.split(r"\.\s", finding["message"])[0] for name in case["named"].split("|"))
               for finding in findings[:1])


def score(weft: str, name: str, least_right: int, least_lines: int) -> bool:
    folder = built(name)
    cases, right, lines = cases_of(folder), 0, 0
    print(f"\n{name} cases")
    for case in cases:
        trace = recorded(weft, folder, case["record"], case["case"], case.get("beside", "-"))
        findings = rows(weft, "query", trace, "--sql", "select * from finding order by rank")
        first = findings[0] if findings else {"message": "no finding", "file": None, "line": None}
        good = is_right(findings, case)
        right += good
        lines += good and f"{Path(first['file'] or '').name}:{first['line']}" in case["line"].split("|")
        print(f"{'right' if good else 'WRONG':7}{case['case']:18}{first['message'][:100]}", flush=True)
    met = right >= least_right and lines >= least_lines
    print(f"{right} of {len(cases)} right, and {lines} of {sum(case['line'] != '-' for case in cases)} lines; "
          f"the bars are {least_right} and {least_lines}{verdict(met)}")
    return met


def changes(weft: str) -> bool:
    """No run is in two pairs of one kind."""
    folder = built("known")
    runs = [[recorded(weft, folder, f"bin/{side}/shop", f"shop-{pair}-{i}") for i, side in enumerate("aab")]
            for pair in range(20)]

    def leads(before: Path, after: Path) -> list[str]:
        return [row["name"] for row in rows(weft, "diff", before, after, "--table", "changes")[:1]]
    caught = sum(leads(before, slower) == ["price_cart"] for _, before, slower in runs)
    alarms = sum(leads(before, same) != [] for before, same, _ in runs)
    print(f"\ndiff caught the regression of shop.c in {caught} of 20 pairs; the bar is 18{verdict(caught >= 18)}")
    print(f"diff led with a change in {alarms} of 20 unchanged pairs; the bar is 1{verdict(alarms <= 1)}")
    return caught >= 18 and alarms <= 1


def causes(weft: str) -> bool:
    return all([score(weft, "known", 16, 9), score(weft, "blind", 14, 5), score(weft, "services", 21, 14),
                changes(weft)])


def main(weft: str, kept: str) -> None:
    with tempfile.TemporaryDirectory() as home:
        folder = built("known", Path(home))
        shops = [(f"bin/{side}/shop", f"shop-{side}-{run}") for run in (1, 2) for side in "ab"]
        for command, name in [(case["record"], case["case"]) for case in cases_of(folder)] + shops:
            shutil.copy(recorded(weft, folder, command, name), kept)


if __name__ == "__main__":
    main(*sys.argv[1:])
