"""Ranks the slices of a trace with pandas: data_frame.py TRACE"""
import sys

import weft

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    slices = weft.load(sys.argv[1]).query("select ts, dur, name from slice").to_pandas()
    if slices.empty:
        sys.exit("The trace has no slices.")
    print(slices.groupby("name")["dur"].agg(["count", "sum", "max"]).nlargest(5, "sum"))
