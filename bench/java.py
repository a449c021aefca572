"""Times Weft beside the JDK's `jfr` on a flight recording of a program that has every threshold at zero."""
import subprocess
from pathlib import Path

from formats import FULL_LOAD, Case, measure
from inputs import CACHE, ROOT
from timing import rows

LEAST_MB = 120


def recording() -> Path:
    trace = CACHE / "orders.jfr"
    if not trace.exists():
        subprocess.run(["java", "-Xmx512m", ROOT / "bench/workloads/java/Orders.java", trace, str(LEAST_MB)],
                       check=True)
    return trace


def jfr(weft: str) -> bool:
    trace = recording()

    def has_all_events() -> bool:
        lines = subprocess.check_output(["jfr", "summary", trace], text=True).split("=\n")[1].splitlines()
        counts = {name: int(count) for name, count, _ in map(str.split, lines)}
        return all(counts[row["name"]] == row["count"]
                   for row in rows(weft, "info", trace, "--table", "events", "--limit", "all"))

    return measure(weft, trace, [Case(["info"], peer=["jfr", "summary"], is_right=has_all_events),
                                 Case(["report"], 1, peer=["jfr", "summary"]), Case(FULL_LOAD),
                                 Case(["events", "--limit", "all"], peer=["jfr", "print"])])
