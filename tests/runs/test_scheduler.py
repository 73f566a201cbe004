"""What a timeout counts, on a clock that the test moves."""

import signal
import threading
import time
from concurrent.futures import Future
from types import SimpleNamespace

import pytest
from support.project import wait_until

from pytest_orcha_golden.runs import scheduler
from pytest_orcha_golden.threads import result_of


class Job:
    def __init__(self):
        self.result, self.cancelled, self.polls = None, False, 0

    def poll(self):
        self.polls += 1
        return self.result

    def cancel(self):
        self.cancelled = True

    def is_looked_at(self):
        seen = self.polls
        wait_until(lambda: self.polls > seen + 1 or self.cancelled)


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, sleep=scheduler.time.sleep)
    clock.monotonic = lambda: clock.now
    monkeypatch.setattr(scheduler, "time", clock)
    return clock


@pytest.mark.parametrize(
    ("concurrency", "queues_jobs", "in_time"), [(1, False, True), (2, True, True), (2, False, False)]
)
def test_time_behind_our_own_jobs_is_left_out(clock, concurrency, queues_jobs, in_time):
    jobs = scheduler.Scheduler(concurrency, 10, queues_jobs=queues_jobs)
    first, second = Job(), Job()
    earlier = jobs.run(lambda: first)
    first.is_looked_at()
    later = jobs.run(lambda: second)
    if concurrency > 1:
        second.is_looked_at()
    clock.now, first.result = 8, "one"
    assert earlier.result(30).result == "one"
    second.is_looked_at()
    clock.now = 16
    second.is_looked_at()
    second.result = "two"
    assert (later.result(30).error is None, second.cancelled) == (in_time, not in_time)
    jobs.close()


def test_later_jobs_do_not_keep_a_stuck_one_alive(clock):
    jobs = scheduler.Scheduler(2, 10, queues_jobs=True)
    stuck, quick = Job(), Job()
    waiting = jobs.run(lambda: stuck)
    stuck.is_looked_at()
    clock.now, quick.result = 8, "done"
    jobs.run(lambda: quick).result(30)
    clock.now = 11
    assert waiting.result(30).error.stage == "timeout"
    jobs.close()


def test_every_slot_is_used_while_jobs_wait_at_the_gate():
    gate = threading.Semaphore(0)
    jobs = scheduler.Scheduler(20, 600, gate=gate)
    for _ in range(20):
        jobs.run(Job)
        time.sleep(0.002)
    gate.release(20)
    assert wait_until(lambda: jobs.in_flight == 20, 10)
    jobs.close()


def test_closing_cancels_what_runs_and_starts_nothing_more():
    jobs = scheduler.Scheduler(1, 600)
    running, queued = Job(), Job()
    futures = [jobs.run(lambda: running), jobs.run(lambda: queued)]
    running.is_looked_at()
    jobs.close()
    assert all(isinstance(future.result(30).error, scheduler.Interrupted) for future in futures)
    assert (running.cancelled, queued.polls) == (True, 0)


def test_a_signal_that_another_thread_receives_ends_the_wait():
    future = Future()
    sender = threading.Timer(0.05, lambda: signal.pthread_kill(threading.get_ident(), signal.SIGUSR1))
    rescue = threading.Timer(20, future.set_result, ["slept through it"])
    previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            sender.start(), rescue.start(), result_of(future)
        assert not future.done()
    finally:
        rescue.cancel()
        signal.signal(signal.SIGUSR1, previous)
