"""What commands and queries give."""
import ctypes
import functools
import html
import itertools
import weakref
from collections.abc import Iterator, Mapping
from typing import Any, NoReturn, overload

from . import _arrow, _pandas
from ._native import OK, TEXT_DICTIONARY, TEXT_PLAIN, library, text_of

Cell = int | float | str | None
Row = dict[str, Cell]
SHOWN_ROWS, SHOWN_CHARACTERS, ROWS_AT_A_TIME = 20, 120, 4096


def arrow_check(status: int) -> None:
    if status != OK:
        raise MemoryError("out of memory")


def shown(cell: Cell) -> str:
    text = "" if cell is None else f"{cell:.6g}" if isinstance(cell, float) else str(cell)
    start = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[:SHOWN_CHARACTERS])
    return start + "…" * (len(text) > SHOWN_CHARACTERS)


class Memory:
    """Frees a weft_result once nothing refers to this."""

    def __init__(self, address: int) -> None:
        weakref.finalize(self, library().weft_result_free, address).atexit = False

    def __reduce__(self) -> NoReturn:
        raise TypeError("a result of Weft's cannot be pickled; take `list(table)` or `table.to_pandas()`")


class Table:  # and no Sequence, which Polars would take row by row
    """Rows, each a dict by column name. It stays valid after its trace is closed.

    Any library that takes Arrow takes it as it is: `polars.DataFrame(rows)`, or `duckdb.sql("from rows")`."""

    name: str
    columns: tuple[str, ...]
    omitted: int
    """How many more rows `limit="all"` would give."""

    def __init__(self, memory: Memory, address: int) -> None:
        self._memory, self._address = memory, address
        self.name, self.omitted = library().weft_rows_name(address).decode(), library().weft_rows_omitted(address)
        names = (library().weft_rows_column(address, index) for index in itertools.count())
        self.columns = tuple(name.decode(errors="replace")
                             for name in itertools.takewhile(lambda n: n is not None, names))

    def __len__(self) -> int:
        return int(library().weft_rows_count(self._address))

    @functools.cached_property
    def _cells(self) -> list[_arrow.Cells]:
        batch = _arrow.Batch(lambda schema, array: arrow_check(
            library().weft_rows_to_arrow(self._address, TEXT_DICTIONARY, schema, array)))
        return [batch.cells(column) for column in range(len(self.columns))]

    def _values(self, column: int, start: int, stop: int) -> list[Cell]:
        if not library().weft_rows_is_mixed(self._address, column):
            return self._cells[column].to_list(start, stop)
        values = (library().weft_rows_value(self._address, row, column) for row in range(start, stop))
        return [(None, value.integer, value.real)[value.type] if value.type < 3
                else text_of(ctypes.string_at(value.text, value.text_size)) for value in values]

    def _rows(self, start: int, stop: int) -> list[Row]:
        columns = [self._values(column, start, min(stop, len(self))) for column in range(len(self.columns))]
        return [dict(zip(self.columns, row)) for row in zip(*columns)]

    def __iter__(self) -> Iterator[Row]:
        for start in range(0, len(self), ROWS_AT_A_TIME):
            yield from self._rows(start, start + ROWS_AT_A_TIME)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    @overload
    def __getitem__(self, index: str) -> list[Cell]: ...

    def __getitem__(self, index: int | slice | str) -> Row | list[Row] | list[Cell]:
        """A row by its number, some rows by a slice, or a column by its name."""
        if isinstance(index, str):
            if index not in self.columns:
                raise KeyError(f"there is no column {index!r}; the table has {', '.join(self.columns)}")
            return self._values(self.columns.index(index), 0, len(self))
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        row = range(len(self))[index]
        return self._rows(row, row + 1)[0]

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        stream = _arrow.Stream()
        arrow_check(library().weft_rows_to_arrow_stream(self._address, TEXT_PLAIN, ctypes.addressof(stream)))
        return _arrow.capsule_of(stream)

    def to_pandas(self) -> Any:
        """Returns a pandas.DataFrame. A column of integers that has NULLs is of the type Int64."""
        return _pandas.frame_of(dict(zip(self.columns, self._cells)))

    def to_polars(self) -> Any:
        """Returns a polars.DataFrame."""
        import polars
        return polars.DataFrame(self)

    def to_arrow(self) -> Any:
        """Returns a pyarrow.Table."""
        import pyarrow
        return pyarrow.table(self)

    def _shown(self) -> tuple[list[list[str]], str]:
        lines = [list(map(shown, line))
                 for line in [self.columns, *(row.values() for row in self._rows(0, SHOWN_ROWS))]]
        count = f"{len(self):,} row{'s' * (len(self) != 1)}"
        return lines, count + (f', and {self.omitted:,} more with limit="all"' if self.omitted else "")

    def __repr__(self) -> str:
        lines, count = self._shown()
        widths = [max(map(len, column)) for column in zip(*lines)]
        return "\n".join([*("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines), f"({count})"])

    def _repr_html_(self) -> str:
        lines, count = self._shown()
        rows = ["<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in line) + "</tr>"
                for tag, line in zip(itertools.chain(["th"], itertools.repeat("td")), lines)]
        return (f'<div class="tex2jax_ignore mathjax_ignore"><table><thead>{rows[0]}</thead><tbody>{"".join(rows[1:])}'
                f"</tbody></table><p>{html.escape(count)}</p></div>")


class Result(Mapping[str, Table]):
    """A command's tables, by their names in JSON. It stays valid after its trace is closed."""

    headline: str | None
    """The first sentence, which gives the answer."""
    text: str | None
    """With the option `format`, the whole result in that format, in place of the tables."""
    passed: bool
    """False if `check` found the runs worse than their baseline, or could not judge them."""
    warnings: tuple[str, ...]
    notes: tuple[str, ...]

    def __init__(self, address: int) -> None:
        native, memory, is_note = library(), Memory(address), ctypes.c_bool()
        self.headline = text_of(native.weft_result_headline(address))
        self.text = text_of(native.weft_result_text(address))
        self.passed = native.weft_result_verdict(address) == 0
        said: list[tuple[str, bool]] = []
        while (text := text_of(native.weft_result_warning(address, len(said), is_note))) is not None:
            said.append((text, is_note.value))
        self.warnings = tuple(text for text, is_only_note in said if not is_only_note)
        self.notes = tuple(text for text, is_only_note in said if is_only_note)
        addresses = itertools.takewhile(bool, (native.weft_result_table(address, index) for index in itertools.count()))
        self._tables = {table.name: table for table in (Table(memory, each) for each in addresses)}

    def __getitem__(self, name: str) -> Table:
        if name not in self._tables:
            raise KeyError(f"there is no table {name!r}; the result has {', '.join(self._tables) or 'only its text'}")
        return self._tables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name} ({len(table):,})" for name, table in self.items())
        headline = "".join(map(shown, self.headline or ""))
        return self.text if self.text is not None else f"{headline}\nTables: {sizes}".lstrip()

    def _repr_html_(self) -> str:
        parts = [f"<details><summary>{name}</summary>{table._repr_html_()}</details>" for name, table in self.items()
                 if table]
        tag = "p" if self.text is None else "pre"
        opening = f"<{tag}>{html.escape(self.text or self.headline or '')}</{tag}>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{opening}{"".join(parts)}</div>'


class Column:
    """A column of a trace, for a library that takes Arrow: `pyarrow.array(column)` or `polars.Series(column)`.

    Its cells are not copied. They keep the trace's memory after that is closed."""

    def __init__(self, handle: object, address: int) -> None:
        self._handle, self._address = handle, address

    def __len__(self) -> int:
        return int(library().weft_column_rows(self._address))

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        schema, array = _arrow.Schema(), _arrow.Array()
        arrow_check(library().weft_column_to_arrow(self._address, ctypes.addressof(schema), ctypes.addressof(array)))
        return _arrow.capsule_of(schema), _arrow.capsule_of(array)
