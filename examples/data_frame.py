"""Gets a table of a trace into a pandas data frame, through the command line: data_frame.py TRACE"""
import json
import subprocess
import sys

import pandas


def data_frame(trace: str, sql: str) -> pandas.DataFrame:
    """Whole numbers stay exact, also in a column that has NULLs: a time in nanoseconds is too large for a float."""
    done = subprocess.run(["weft", "query", "--format", "json", "--sql", sql, "--", trace], stdout=subprocess.PIPE,
                          check=True)
    rows = json.loads(done.stdout)["rows"]
    return pandas.DataFrame({name: pandas.array([row[name] for row in rows]) for name in (rows[0] if rows else [])})


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    slices = data_frame(sys.argv[1], "select ts, dur, name from slice")
    if slices.empty:
        sys.exit("The trace has no slices.")
    print(slices.groupby("name")["dur"].agg(["count", "sum", "max"]).nlargest(5, "sum"))
