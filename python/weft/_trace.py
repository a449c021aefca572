"""Loading traces, and asking about them."""
import ctypes
import itertools
import os
import warnings
from collections.abc import Sequence

from ._errors import TraceWarning, UsageError
from ._handle import Handle, OptionValue, Path, encoded, option_words
from ._native import library
from ._results import Column, Result, Table
from ._viewer import Viewer


def warned(result: Result, told: set[str]) -> Result:
    """Warns in the name of whoever called the caller."""
    for text in result.warnings:
        if text not in told:
            told.add(text)
            warnings.warn(text, TraceWarning, stacklevel=3)
    return result


def listed(paths: Path | Sequence[Path]) -> list[Path]:
    if isinstance(paths, Sequence) and not isinstance(paths, (str, bytes)):
        if not paths:
            raise UsageError("a list of paths is empty")
        return list(paths)
    return [paths]


class Trace:
    """One or more inputs, loaded as one; see `load`. Threads may share it, and then take turns."""

    def __init__(self, paths: Sequence[Path], options: dict[str, OptionValue]) -> None:
        self._paths, self._options, self._folder = list(paths), options, os.getcwd()
        self._told: set[str] = set()
        handle = Handle(paths)
        for name, word in option_words(options):
            handle.call(library().weft_set_option, name, word or b"")
        handle.call(library().weft_load)
        self._handle: Handle | None = handle

    def _open(self) -> Handle:
        if (handle := self._handle) is None:
            raise UsageError("the trace has been closed")
        return handle

    def run(self, command: str, /, **options: OptionValue) -> Result:
        """Runs a command, such as "report" or "top". Its options are keywords: `bottom_up=True`, `time="1s..2s"`."""
        return warned(self._open().run(command, options), self._told)

    def query(self, sql: str) -> Table:
        """Runs SQL, and returns the rows of the last SELECT. Views last as long as the trace."""
        result = warned(self._open().result(library().weft_select, encoded(sql)), self._told)
        return [*result.values()][-1] if result else self.query("select null as none where 0")

    def column(self, table: str, name: str) -> Column:
        """Returns a whole column of a table, for Arrow, with no copy."""
        handle, address = self._open(), ctypes.c_void_p()
        handle.call(library().weft_column_open, encoded(table), encoded(name), ctypes.byref(address))
        return Column(handle, address.value or 0)

    def export(self, path: Path, to: str | None = None) -> None:
        """Writes the trace in a format of `weft export`, by default the one that the path's extension names."""
        self._open().call(library().weft_export, encoded(to) if to else None, encoded(path))

    def view(self, *, open_browser: bool = True, **options: OptionValue) -> Viewer:
        """Starts `weft view` on the files as they are now. It serves until it is closed or Python ends."""
        self._open()
        words = option_words({**self._options, **options, "no_open": not open_browser})
        return Viewer([*(b"--" + name + (b"" if word is None else b"=" + word) for name, word in words), b"--",
                       *map(encoded, self._paths)], self._folder)

    def close(self) -> None:
        """Lets go of the trace's memory. Its results stay valid."""
        self._handle = None

    def __enter__(self) -> "Trace":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        paths = ", ".join(repr(os.fspath(path)) for path in self._paths)
        return f"<weft.Trace of {paths}{'' if self._handle else ', closed'}>"


def load(*paths: Path | Sequence[Path], **options: OptionValue) -> Trace:
    """Loads files, folders or archives as one trace, in any format that Weft reads.

    The options are those for loading on the command line, such as `process="app"`, `symbols=[...]` or `memory="1G"`."""
    trace = Trace([path for some in paths for path in listed(some)], options)
    warned(trace._open().result(library().weft_select, b""), trace._told)
    return trace


def version() -> str:
    """Returns Weft's version, such as "1.2.3"."""
    return str(library().weft_version().decode())


def commands() -> list[str]:
    """Returns the names that `Trace.run` takes."""
    return [name.decode() for name in itertools.takewhile(bool, map(library().weft_command_name, itertools.count()))]


def diff(before: Path | Sequence[Path], after: Path | Sequence[Path], **options: OptionValue) -> Result:
    """Tells what changed between two runs, or between several before and several after."""
    return warned(Handle([*listed(before), "vs", *listed(after)]).run("diff", options), set())


def baseline(runs: Path | Sequence[Path], **options: OptionValue) -> Result:
    """Measures the runs of a test. It needs `name=`, and writes the file that `output=` names."""
    return warned(Handle(listed(runs)).run("baseline", options), set())


def check(runs: Path | Sequence[Path], baseline: Path, **options: OptionValue) -> Result:
    """Holds new runs against a baseline. The result's `passed` tells how that went."""
    return warned(Handle(listed(runs)).run("check", {"baseline": baseline, **options}), set())
