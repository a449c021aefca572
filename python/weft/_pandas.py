"""From Arrow's buffers to pandas, which would need pyarrow to take them by itself."""
from typing import Any

from ._arrow import Cells


def array_of(cells: Cells) -> Any:
    """Integers stay exact beside NULLs: a time in nanoseconds is too large for a float."""
    import numpy
    import pandas
    values = numpy.asarray(cells.values)
    is_null = None if cells.validity is None else numpy.unpackbits(
        numpy.asarray(cells.validity), count=len(values), bitorder="little") == 0
    if cells.texts is not None:
        texts = pandas.Series([*cells.texts, None]).array
        return texts.take(values if is_null is None else numpy.where(is_null, len(cells.texts), values))
    if is_null is None:
        return values.copy()  # a result never changes, and a frame may
    if values.dtype.kind == "f":
        return numpy.where(is_null, numpy.nan, values)
    return pandas.arrays.IntegerArray(values.copy(), is_null)


def frame_of(columns: dict[str, Cells]) -> Any:
    import pandas
    return pandas.DataFrame({name: array_of(cells) for name, cells in columns.items()}, copy=False)
