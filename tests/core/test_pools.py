from collections import defaultdict
from threading import Event, current_thread

import pytest

from neural_landcover.core import pools
from neural_landcover.core.pools import LastingPool


@pytest.fixture(autouse=True)
def own_threads(monkeypatch):
    """Other tests check that no thread is left."""
    monkeypatch.setattr(pools, "_idle", defaultdict(list))
    yield
    for shelf in pools._idle.values():
        for threads in shelf:
            threads.shutdown()


def thread_of(pool):
    return pool.submit(current_thread).result()


def test_threads_outlive_their_pool_and_serve_one_pool_at_a_time():
    with LastingPool(1) as first:
        thread = thread_of(first)
    first.shutdown()
    with LastingPool(1) as second, LastingPool(1) as third:
        assert thread_of(second) is thread and thread_of(third) is not thread


def test_a_busy_thread_is_waited_for_and_not_passed_on():
    released, busy = Event(), LastingPool(1)
    thread, job = thread_of(busy), busy.submit(released.wait, 10)
    busy.shutdown(wait=False)
    with LastingPool(1) as other:
        assert thread_of(other) is not thread
        other.submit(released.set)
        busy.shutdown()
        assert job.done()
