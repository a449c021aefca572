"""Arrow's C structs: hands them to other libraries in capsules, and reads their buffers."""
import ctypes
import weakref
from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, PYFUNCTYPE, Structure, c_char_p, c_int64, c_void_p, py_object
from dataclasses import dataclass
from typing import Any

RELEASE = CFUNCTYPE(None, c_void_p)


class Schema(Structure):
    pass


class Array(Structure):
    pass


class Stream(Structure):
    _fields_ = [("get_schema", c_void_p), ("get_next", c_void_p), ("get_last_error", c_void_p), ("release", RELEASE),
                ("private_data", c_void_p)]


Schema._fields_ = [("format", c_char_p), ("name", c_char_p), ("metadata", c_void_p), ("flags", c_int64),
                   ("n_children", c_int64), ("children", POINTER(POINTER(Schema))), ("dictionary", POINTER(Schema)),
                   ("release", RELEASE), ("private_data", c_void_p)]
Array._fields_ = [("length", c_int64), ("null_count", c_int64), ("offset", c_int64), ("n_buffers", c_int64),
                  ("n_children", c_int64), ("buffers", POINTER(c_void_p)), ("children", POINTER(POINTER(Array))),
                  ("dictionary", POINTER(Array)), ("release", RELEASE), ("private_data", c_void_p)]
CAPSULE_NAMES: dict[type, bytes] = {Schema: b"arrow_schema", Array: b"arrow_array", Stream: b"arrow_array_stream"}


def release(struct: Structure, address_of: Callable[[Structure], int] = ctypes.addressof) -> None:
    """Does nothing to one that a consumer has taken. It may run after this module's names are gone."""
    if struct.release:
        struct.release(address_of(struct))


class Capsules:
    """Keeps the struct of each capsule until that is destroyed."""

    def __init__(self) -> None:
        self.structs: dict[int, Structure] = {}
        self.release, self.names = release, CAPSULE_NAMES
        self.destructor = PYFUNCTYPE(None, c_void_p)(lambda capsule: self.release(self.structs.pop(capsule)))
        self.new = PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))
        PYFUNCTYPE(None, py_object)(("Py_IncRef", ctypes.pythonapi))(self)  # a capsule may outlive this module

    def wrap(self, struct: Structure) -> object:
        capsule = self.new(ctypes.addressof(struct), self.names[type(struct)], self.destructor)
        self.structs[id(capsule)] = struct
        return capsule


capsule_of = Capsules().wrap


@dataclass
class Cells:
    """The buffers of a column, which keep their memory alive."""
    values: memoryview  # for text, the indices into `texts`
    validity: memoryview | None  # a bit for each row, or None if no row is NULL
    texts: list[str] | None

    def to_list(self, start: int, stop: int) -> list[Any]:
        values: list[Any] = self.values[start:stop].tolist()
        if self.texts:
            values = [self.texts[index] for index in values]
        if self.validity is not None:
            values = [value if self.validity[row >> 3] >> (row & 7) & 1 else None for row,
                      value in enumerate(values, start)]
        return values


class Batch:
    """A struct array of 64-bit columns, with dictionaries for its text. `fill` takes the addresses of both structs."""

    def __init__(self, fill: Callable[[int, int], None]) -> None:
        self.schema, self.array = Schema(), Array()
        for struct in self.schema, self.array:
            weakref.finalize(self, release, struct).atexit = False
        fill(ctypes.addressof(self.schema), ctypes.addressof(self.array))

    def buffer(self, address: int, size: int) -> memoryview:
        memory = (ctypes.c_char * size).from_address(address)
        setattr(memory, "owner", self)
        return memoryview(memory).cast("B")

    def cells(self, column: int) -> Cells:
        schema, array = self.schema.children[column].contents, self.array.children[column].contents
        texts = None
        if array.dictionary:
            words = array.dictionary.contents
            ends = self.buffer(words.buffers[1], 8 * (words.length + 1)).cast("q").tolist()
            joined = bytes(self.buffer(words.buffers[2], ends[-1]))
            texts = [joined[start:end].decode(errors="replace") for start, end in zip(ends, ends[1:])]
        kind: Any = {b"l": "q", b"L": "Q", b"g": "d"}[schema.format]
        values = self.buffer(array.buffers[1],
                             8 * array.length).cast(kind) if array.length else memoryview(b"").cast(kind)
        return Cells(values, self.buffer(array.buffers[0], (array.length + 7) // 8) if array.null_count else None,
                     texts)
