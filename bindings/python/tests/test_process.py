"""Threads, signals and forks."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pytest
from conftest import Random

import manymat


def test_threads(double: Random) -> None:
    batches = [double.regular(50, 4, 4) for _ in range(40)]
    with ThreadPoolExecutor(4) as pool:
        for a, x in zip(batches, pool.map(manymat.inv, batches), strict=True):
            double.same(x, np.linalg.inv(a))


def interrupt_once_begun(out: Any) -> None:
    """Send Ctrl-C when the call has written its first result, which this thread sees only if the GIL is free."""

    def watch() -> None:
        while not out[0].any():
            pass
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=watch, daemon=True).start()


def test_ctrl_c(double: Random) -> None:
    a = np.broadcast_to(double(32, 32), (1 << 22, 32, 32))  # minutes of work
    out = np.zeros(a.shape[:2])
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    try:
        interrupt_once_begun(out)
        with pytest.raises(KeyboardInterrupt):
            manymat.svdvals(a, out=out, device="cpu")
    finally:
        signal.signal(signal.SIGINT, before)
    assert not out[-1].any()


def test_a_handler_that_returns_lets_the_call_finish(double: Random) -> None:
    a = np.broadcast_to(double(32, 32), (1 << 14, 32, 32))
    out, seen = np.zeros(a.shape[:2]), threading.Event()
    before = signal.signal(signal.SIGINT, lambda *_: seen.set())
    try:
        interrupt_once_begun(out)
        manymat.svdvals(a, out=out, device=manymat.Device("cpu", threads=1))
        assert seen.wait(10)
    finally:
        signal.signal(signal.SIGINT, before)
    double.same(out[-1], np.linalg.svdvals(a[0]))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_fork() -> None:
    child = os.fork()
    if child == 0:
        try:
            manymat.inv(np.eye(2))
        except RuntimeError as error:
            os._exit(0 if "forked" in str(error) and "spawn" in str(error) else 1)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
