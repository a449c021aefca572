"""Weft finds where the time went in a performance trace.

    import weft
    trace = weft.load("app.nettrace")
    trace.run("report")["findings"]
    trace.query("select * from gc").to_pandas()
"""
from ._errors import Error, InputError, OutputError, TraceWarning, UsageError
from ._results import Column, Result, Table
from ._trace import Trace, baseline, check, commands, diff, load, version
from ._viewer import Viewer

__all__ = ["Column", "Error", "InputError", "OutputError", "Result", "Table", "Trace", "TraceWarning", "UsageError",
           "Viewer", "baseline", "check", "commands", "diff", "load", "version"]
