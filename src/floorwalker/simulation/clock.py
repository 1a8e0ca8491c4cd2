"""Simulated time. Inside the simulator a moment is a float of days since END, so the past is negative."""

from datetime import datetime

import numpy as np
import polars as pl

END = datetime(2025, 7, 1)
MINUTE = 1 / (24 * 60)
SECOND = MINUTE / 60
MICROSECONDS_PER_DAY = 86_400_000_000


def to_time(day: pl.Expr) -> pl.Expr:
    microseconds = (day * MICROSECONDS_PER_DAY).round().cast(pl.Int64)
    return pl.lit(END, pl.Datetime("us")) + microseconds.cast(pl.Duration("us"))


def to_days(times: pl.Series) -> np.ndarray:
    return (times - END).dt.total_microseconds().to_numpy() / MICROSECONDS_PER_DAY
