"""Measuring a piece of work's memory."""

import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import suppress
from typing import NamedTuple, TypeVar

import psutil

Returned = TypeVar("Returned")


class Memory(NamedTuple):
    """The most gigabytes that a process and its workers held together."""

    resident: float  # each one's, added up
    proportional: float  # with pages that they share counted once

    def __str__(self) -> str:
        return f"{self.resident:.2f} GB ({self.proportional:.2f} with shared pages counted once)"


def apart(work: Callable[[], Returned]) -> tuple[Returned, Memory]:
    """Run `work` in a new process."""
    resident = proportional = 0
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        future = pool.submit(work)
        while not wait([future], 0.5).done:
            with suppress(psutil.NoSuchProcess):
                family = psutil.Process().children(recursive=True)
                held = [process.memory_full_info() for process in family]
                resident = max(resident, sum(each.rss for each in held))
                proportional = max(proportional, sum(each.pss for each in held))
        return future.result(), Memory(resident / 1e9, proportional / 1e9)
