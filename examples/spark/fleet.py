"""Converts a folder of traces on a Spark cluster, and answers two questions about all of them.

    spark-submit fleet.py TRACES OUT

Each entry of TRACES is one trace. Every executor needs the package `weft`, and both folders at the same path.
 See docs/scale.md.
"""
import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from pyspark.sql import SparkSession

QUESTIONS = {
    "gc_pauses": """
        select p.name as process, count(*) as collections, percentile(g.pause_dur, 0.99) as p99_pause_ns
        from gc g join process p using (trace_id, upid) where g.pause_dur is not null
        group by p.name order by p99_pause_ns desc""",
    "hot_functions": """
        select function, sum(self_samples) as samples, count(distinct trace_id) as traces
        from function_summary where self_samples > 0 group by function order by samples desc, function""",
}


class Conversion(NamedTuple):
    path: str
    trace_id: str | None
    error: str | None
    executor: str


def convert(path: str, tables: Path) -> Conversion:
    """Runs on an executor. Weft names its files after the trace, so a task that is tried again adds nothing.

    It runs the package's command, which tells the trace's id, and whose memory is not that of Spark's worker."""
    import weft  # where that fails, it is not the trace's fault
    done = subprocess.run([sys.executable, "-m", weft.__name__, "export", path, "--to", "parquet", "-o", tables,
                           "--format", "json", "--jobs", "1", "--memory", "1G"],
                          capture_output=True, text=True, errors="replace")
    executor = f"{socket.gethostname()}:{os.getpgrp()}"
    if done.returncode == 0:
        return Conversion(path, json.loads(done.stdout)["exports"][0]["trace_id"], None, executor)
    return Conversion(path, None, (done.stderr.splitlines() or [f"status {done.returncode}"])[-1], executor)


def main(traces: Path, out: Path) -> None:
    spark = SparkSession.builder.appName("weft fleet").getOrCreate()
    context = spark.sparkContext
    paths = sorted(str(path) for path in traces.iterdir() if not path.name.startswith("."))
    out.mkdir(parents=True, exist_ok=True)
    results = context.parallelize(paths, 8 * context.defaultParallelism).map(lambda path: convert(path, out / "tables"))
    conversions = spark.createDataFrame(results, "path string, trace_id string, error string, executor string").cache()
    good = conversions.where("error is null").drop("error")
    bad = conversions.where("error is not null").drop("trace_id")
    good.write.parquet((out / "traces").as_uri(), mode="overwrite")
    bad.write.parquet((out / "errors").as_uri(), mode="overwrite")
    print(f"{good.count()} traces converted, and {bad.count()} not")
    if good.isEmpty():
        return

    # What an earlier run wrote of a trace that has since changed or gone does not count.
    for table in "gc", "process", "function_summary":
        spark.read.parquet((out / "tables" / table).as_uri()).join(good, "trace_id", "semi").createTempView(table)
    for name, sql in QUESTIONS.items():
        answer = spark.sql(sql).cache()
        answer.write.parquet((out / name).as_uri(), mode="overwrite")
        answer.show(10, truncate=80)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
