"""A weft_trace, and the one way to call it."""
import ctypes
import os
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ._errors import InputError, OutputError, UsageError
from ._native import INPUT, MEMORY, OK, OUTPUT, USAGE, Option, library, text_of
from ._results import Result

Path = str | os.PathLike[str]
Word = str | int | float | os.PathLike[str]
OptionValue = Word | bool | Sequence[Word] | None
ERRORS: dict[int, type[BaseException]] = {USAGE: UsageError, INPUT: InputError, OUTPUT: OutputError,
                                          MEMORY: MemoryError}


def encoded(word: Word) -> bytes:
    text = os.fsencode(str(word) if isinstance(word, (int, float)) else word)
    if b"\0" in text:
        raise UsageError(f"{word!r} has a zero byte")
    return text


def option_words(options: Mapping[str, OptionValue]) -> list[tuple[bytes, bytes | None]]:
    """As on the command line: True is a switch, False and None are left out, and a list repeats its option."""
    return [(encoded(name.replace("_", "-")), None if word is True else encoded(word))
            for name, value in options.items() if value is not None and value is not False
            for word in ([value] if isinstance(value, (str, int, float, os.PathLike)) else value)]


class Handle:
    """It is freed once nothing refers to it, so never during a call."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.address = library().weft_trace_new()
        self.lock = threading.Lock()
        weakref.finalize(self, library().weft_trace_free, self.address).atexit = False
        for path in paths:
            if not isinstance(path, (str, os.PathLike)):
                raise TypeError(f"Weft takes the path of a trace here, and not a {type(path).__name__}")
            self.call(library().weft_add_path, encoded(path))

    def call(self, function: Callable[..., int], *arguments: Any) -> None:
        """The work is on a thread of its own, since only the main thread hears of Ctrl-C, and only in Python's code."""
        outcome: list[tuple[int, str | None]] = []
        is_wanted, is_running, is_done = True, False, threading.Event()

        def work() -> None:
            nonlocal is_running
            try:
                with self.lock:
                    is_running = True
                    if is_wanted:
                        outcome.append((function(self.address, *arguments),
                                        text_of(library().weft_message(self.address))))
                    is_running = False
            finally:
                is_done.set()
        try:
            threading.Thread(target=work, name="weft", daemon=True).start()
            is_done.wait()
        except BaseException:
            is_wanted = False
            while is_running:
                library().weft_interrupt(self.address)
                is_done.wait(0.02)
            raise
        [(status, message)] = outcome
        if status != OK:
            raise ERRORS.get(status, KeyboardInterrupt)(message)

    def result(self, function: Callable[..., int], *arguments: Any) -> Result:
        address = ctypes.c_void_p()
        try:
            self.call(function, *arguments, ctypes.byref(address))
        except BaseException:
            library().weft_result_free(address)
            raise
        return Result(address.value or 0)

    def run(self, command: str, options: Mapping[str, OptionValue]) -> Result:
        words = [Option(name, word) for name, word in option_words(options)]
        return self.result(library().weft_run, encoded(command), (Option * len(words))(*words), len(words))
