"""Values on their way into a query and out of it. `src/python/values.rs` calls the makers by name."""

import math
import numbers
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal as Decimal
from typing import SupportsFloat

Parameter = str | SupportsFloat
NativeParameter = bool | int | float | str | tuple[int]


class Address(int):
    """An object's address. It is an `int` that prints in hex, and as a parameter it stands for the object."""

    __slots__ = ()

    def __repr__(self) -> str:
        return hex(self)


def native_parameter(name: str, value: object) -> NativeParameter:
    if isinstance(value, Address):
        return (int(value),)
    if type(value).__module__ == "numpy" and getattr(value, "ndim", None) == 0:
        value = value.item()  # type: ignore[attr-defined]
    if isinstance(value, bool | str):
        return value
    if isinstance(value, numbers.Integral):
        if not -(2**63) <= int(value) < 2**63:
            raise OverflowError(f"the parameter {name} does not fit in 64 bits")
        return int(value)
    if isinstance(value, float):
        if not math.isfinite(value):
            raise ValueError(f"the parameter {name} is {value}, and must be finite")
        return value
    raise TypeError(f"the parameter {name} is a {type(value).__name__}, not an int, float, bool, str or Address")


def duration(microseconds: int) -> timedelta:
    return timedelta(microseconds=microseconds)


def local_time(microseconds: int) -> datetime:
    return datetime(1970, 1, 1) + duration(microseconds)


def instant(microseconds: int) -> datetime:
    return local_time(microseconds).replace(tzinfo=timezone.utc)


def day(days: int) -> date:
    return date(1970, 1, 1) + timedelta(days=days)


def time_of_day(microseconds: int) -> time:
    return local_time(microseconds).time()
