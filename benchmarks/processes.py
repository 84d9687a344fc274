"""Measuring a piece of work's memory."""

import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import suppress
from typing import TypeVar

import psutil

Returned = TypeVar("Returned")


def apart(work: Callable[[], Returned]) -> tuple[Returned, float]:
    """The result from a new process, and the most gigabytes that it and its workers held."""
    peak = 0
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        future = pool.submit(work)
        while not wait([future], 0.5).done:
            with suppress(psutil.NoSuchProcess):
                family = psutil.Process().children(recursive=True)
                peak = max(peak, sum(process.memory_info().rss for process in family))
        return future.result(), peak / 1e9
