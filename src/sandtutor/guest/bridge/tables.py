"""Copies numpy's and pandas's values across the bridge.

Neither is imported until one of its values crosses.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

IN_PLACE = ("ndarray", "Series", "DataFrame")
_RAW = "biufcmMSU"  # The kinds of dtype whose bytes hold no pointer.


def take_apart(value: Any) -> tuple[str, list[Any]] | None:
    """Return the builder's name and the parts for a numpy or pandas value, or None for any other."""
    package = type(value).__module__.partition(".")[0]
    if package == "numpy":
        return _numpy_parts(value)
    return _pandas_parts(value) if package == "pandas" else None


def _numpy_parts(value: Any) -> tuple[str, list[Any]] | None:
    numpy = __import__("numpy")
    if isinstance(value, numpy.dtype) and value.kind in _RAW + "O":
        return "dtype", [value.str]
    if isinstance(value, numpy.generic) and value.dtype.kind in _RAW:
        return "scalar", [value.__array__()]
    if type(value) is numpy.ndarray and value.dtype.kind in _RAW + "O":
        data = value.ravel().tolist() if value.dtype.kind == "O" else value.tobytes()
        return "ndarray", [value.dtype.str, value.shape, data if isinstance(data, bytes) else tuple(data)]
    return None


def _pandas() -> Any:
    """Return the module that pandas takes its public names from.

    Tests may patch the public ones, as in `patch("pandas.Series")`.
    """
    return __import__("pandas.core.api", fromlist=["_"])


def _pandas_parts(value: Any) -> tuple[str, list[Any]] | None:
    pandas = _pandas()
    if isinstance(value, pandas.DataFrame):
        columns = [_column(value.iloc[:, number]) for number in range(value.shape[1])]
        return "DataFrame", [_index(value.index), _index(value.columns), *columns]
    if isinstance(value, pandas.Series):
        return "Series", [_index(value.index), value.name, _column(value)]
    if isinstance(value, pandas.Index):
        return "Index", [_index(value)]
    if isinstance(value, __import__("pandas").api.extensions.ExtensionArray):
        return "array", [_column(pandas.Series(value))]
    if value is pandas.NA or value is pandas.NaT:
        return "missing", [value is pandas.NaT]
    if isinstance(value, pandas.Timestamp):
        return "Timestamp", [value.to_datetime64(), value.tz and str(value.tz)]
    if isinstance(value, pandas.Timedelta):
        return "Timedelta", [value.to_timedelta64()]
    if isinstance(value, pandas.Period):
        return "Period", [value.ordinal, value.freqstr]
    if isinstance(value, pandas.Interval):
        return "Interval", [value.left, value.right, value.closed]
    return None


def _column(values: Any) -> tuple[Any, ...]:
    """Describe a column as nested tuples, so that two snapshots of an unchanged table are equal."""
    dtype = values.dtype
    if str(dtype) == "category":
        return "category", _index(dtype.categories), tuple(values.array.codes.tolist()), bool(dtype.ordered)
    if type(dtype).__module__.startswith("numpy") and dtype.kind in _RAW:
        return "raw", dtype.str, values.to_numpy().tobytes()
    return "items", str(dtype), tuple(values.to_numpy(dtype=object).tolist())


def _index(index: Any) -> tuple[Any, ...]:
    if type(index).__name__ == "RangeIndex":
        return "range", index.name, range(index.start, index.stop, index.step)
    if type(index).__name__ == "MultiIndex":
        return "levels", *(_index(index.get_level_values(level)) for level in range(index.nlevels))
    return "values", index.name, _column(index), getattr(index, "freqstr", None)


def _build_array(dtype: str, shape: tuple[int, ...], data: Any) -> Any:
    numpy = __import__("numpy")
    if numpy.dtype(dtype).kind in _RAW:
        return numpy.frombuffer(data, dtype).reshape(shape).copy()
    return numpy.fromiter(data, object, len(data)).reshape(shape)


def _build_column(column: tuple[Any, ...]) -> Any:
    pandas = _pandas()
    kind, first, data, *rest = column
    if kind == "category":
        return pandas.Categorical.from_codes(list(data), _build_index(first), *rest)
    if kind == "raw":
        return _build_array(first, (-1,), data)
    items = _build_array("O", (-1,), data)
    return items if first == "object" else pandas.array(items, dtype=first)


def _build_index(index: tuple[Any, ...]) -> Any:
    pandas = _pandas()
    if index[0] == "levels":
        return pandas.MultiIndex.from_arrays([_build_index(level) for level in index[1:]])
    if index[0] == "range":
        return pandas.RangeIndex(index[2], name=index[1])
    values = _build_column(index[2])
    if values.dtype.kind not in "biufcmM" and any(str(label).startswith("assert_") for label in values):
        raise ValueError("a label is also an attribute, and this one could pass for a mock's check")
    built = pandas.Index(values, dtype=values.dtype, name=index[1], tupleize_cols=False)
    if index[3] and type(built).__name__ != "PeriodIndex":
        built.freq = index[3]
    return built


def _build_series(index: Any, name: Any, column: Any) -> Any:
    values = _build_column(column)
    return _pandas().Series(values, _build_index(index), values.dtype, name)


def _build_frame(index: Any, names: Any, *columns: Any) -> Any:
    rows = ("range", None, range(len(_build_index(index))))
    series = {number: _build_series(rows, None, column) for number, column in enumerate(columns)}
    frame = _pandas().DataFrame(series, index=rows[2])
    frame.index, frame.columns = _build_index(index), _build_index(names)
    return frame


def _build_timestamp(instant: Any, zone: str | None) -> Any:
    stamp = _pandas().Timestamp(instant)
    if zone and zone.startswith("dateutil/"):
        raise ValueError("that would name a file")
    return stamp.tz_localize("UTC").tz_convert(zone) if zone else stamp


def overwrite(value: Any, changed: Any) -> None:
    """Give an array or a table the contents of `changed`, in place."""
    if type(value).__name__ == "ndarray":
        value[...] = changed
    else:
        value._update_inplace(changed)  # What pandas's own `inplace=True` does.


BUILDERS: dict[str, Callable[..., Any]] = {
    "dtype": lambda name: __import__("numpy").dtype(name),
    "scalar": lambda array: array[()],
    "ndarray": _build_array,
    "array": _build_column,
    "Index": _build_index,
    "Series": _build_series,
    "DataFrame": _build_frame,
    "missing": lambda is_time: _pandas().NaT if is_time else _pandas().NA,
    "Timestamp": _build_timestamp,
    "Timedelta": lambda span: _pandas().Timedelta(span),
    "Period": lambda ordinal, freq: _pandas().Period(ordinal=ordinal, freq=freq),
    "Interval": lambda *ends: _pandas().Interval(*ends),
}
