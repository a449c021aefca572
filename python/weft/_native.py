"""The functions of weft.h. ctypes lets go of the GIL during each."""
import ctypes
import functools
from ctypes import POINTER, Structure, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

OK, USAGE, INPUT, OUTPUT, MEMORY, CANCELLED = range(6)
TEXT_PLAIN, TEXT_DICTIONARY = range(2)


class Option(Structure):
    _fields_ = [("name", c_char_p), ("value", c_char_p)]


class Value(Structure):
    _fields_ = [("type", c_int), ("integer", c_int64), ("real", c_double), ("text", c_void_p), ("text_size", c_size_t)]


SIGNATURES: dict[str, tuple[Any, ...]] = {  # the result, and then the arguments
    "trace_new": (c_void_p,),
    "trace_free": (None, c_void_p),
    "message": (c_char_p, c_void_p),
    "add_path": (c_int, c_void_p, c_char_p),
    "set_option": (c_int, c_void_p, c_char_p, c_char_p),
    "interrupt": (None, c_void_p),
    "load": (c_int, c_void_p),
    "version": (c_char_p,),
    "export": (c_int, c_void_p, c_char_p, c_char_p),
    "column_open": (c_int, c_void_p, c_char_p, c_char_p, POINTER(c_void_p)),
    "column_rows": (c_size_t, c_void_p),
    "column_to_arrow": (c_int, c_void_p, c_void_p, c_void_p),
    "command_name": (c_char_p, c_size_t),
    "run": (c_int, c_void_p, c_char_p, POINTER(Option), c_size_t, POINTER(c_void_p)),
    "select": (c_int, c_void_p, c_char_p, POINTER(c_void_p)),
    "result_free": (None, c_void_p),
    "result_headline": (c_char_p, c_void_p),
    "result_text": (c_char_p, c_void_p),
    "result_verdict": (c_int, c_void_p),
    "result_warning": (c_char_p, c_void_p, c_size_t, POINTER(c_bool)),
    "result_table": (c_void_p, c_void_p, c_size_t),
    "rows_name": (c_char_p, c_void_p),
    "rows_count": (c_size_t, c_void_p),
    "rows_omitted": (c_size_t, c_void_p),
    "rows_column": (c_char_p, c_void_p, c_size_t),
    "rows_is_mixed": (c_bool, c_void_p, c_size_t),
    "rows_value": (Value, c_void_p, c_size_t, c_size_t),
    "rows_to_arrow": (c_int, c_void_p, c_int, c_void_p, c_void_p),
    "rows_to_arrow_stream": (c_int, c_void_p, c_int, c_void_p),
}


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(Path(__file__).with_name("libweft.so")))
    for name, (result, *arguments) in SIGNATURES.items():
        function = getattr(loaded, f"weft_{name}")
        function.restype, function.argtypes = result, arguments
    return loaded


def text_of(text: bytes | None) -> str | None:
    return None if text is None else text.decode(errors="replace")
