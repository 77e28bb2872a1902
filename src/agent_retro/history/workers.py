"""Running jobs on every core, when there is enough work to pay for starting them."""

from __future__ import annotations

import contextlib
import gc
import itertools
import os
import sys
from collections.abc import Callable, Iterator
from typing import TypeVar, cast

from agent_retro.history.ingest import Job, Result, Rules, run_job

_WORTH_WORKERS_BYTES = 12 * 1024 * 1024
_BATCH_BYTES = 6 * 1024 * 1024
_MAX_WORKERS = 8
_BATCHES_AHEAD = 6  # for each worker: enough to last while `meanwhile` runs
_MAX_PAGES_SENT = 8

Value = TypeVar("Value")
Work = Callable[[], object]


def run_jobs(jobs: list[Job], rules: Rules, meanwhile: Work) -> Iterator[tuple[int, list[Result]]]:
    """Batches of results in any order, each with the size of the jobs that it stands for.

    If workers are started, this process runs `meanwhile` before it waits for them.
    """
    # A long session that has grown a little needs only its last pages, which only this process can fetch.
    here = [job for job in jobs if len(job.pages) > _MAX_PAGES_SENT and not job.reanalyse]
    kept = set(map(id, here))
    batches = _batches([job for job in jobs if id(job) not in kept])
    total = sum(job.size for batch in batches for job in batch)
    if _cores() > 1 and len(batches) > 1 and total > _WORTH_WORKERS_BYTES:
        yield from _in_workers(batches, rules, min(_cores(), len(batches), _MAX_WORKERS), meanwhile)
    for batch in [*batches, *([job] for job in here)]:
        yield _run_batch(batch, rules)


def aside(work: Callable[[], Value], meanwhile: Work) -> Value:
    """What `work` returns, from another core while this one runs `meanwhile`. `work` must not touch the index.

    Where no process can be forked, or it fails, `work` is done here, and `meanwhile` may be left out.
    """
    import multiprocessing

    if sys.platform != "linux" or _cores() == 1:
        return work()
    reading, writing = multiprocessing.Pipe(duplex=False)

    def send() -> None:
        _start_worker()
        with contextlib.suppress(Exception):
            writing.send(work())

    with reading, writing:
        try:
            multiprocessing.get_context("fork").Process(target=send, daemon=True).start()
        except OSError:
            return work()
        writing.close()
        meanwhile()
        with contextlib.suppress(EOFError, OSError):
            return cast(Value, reading.recv())
    return work()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _batches(jobs: list[Job]) -> list[list[Job]]:
    """The largest first, so that all cores finish together."""
    batches: list[list[Job]] = []
    room = 0
    for job in sorted(jobs, key=lambda job: -job.size):
        if job.size > room or not batches:
            batches.append([])
            room = _BATCH_BYTES
        batches[-1].append(job)
        room -= job.size
    return batches


def _in_workers(
    batches: list[list[Job]], rules: Rules, count: int, meanwhile: Work
) -> Iterator[tuple[int, list[Result]]]:
    """Takes what it finishes off `batches`. What is left, if workers cannot run here, is the caller's to do."""
    import multiprocessing
    from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait

    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    try:
        pool = ProcessPoolExecutor(count, context, _start_worker)
    except (OSError, NotImplementedError):  # a sandbox without semaphores
        return
    running: dict[Future[tuple[int, list[Result]]], list[Job]] = {}
    try:
        for turn in itertools.count():
            while batches and len(running) < count * _BATCHES_AHEAD:
                for job in batches[0]:
                    job.pages = dict(job.pages)
                future = pool.submit(_run_batch, batches[0], rules)
                running[future] = batches.pop(0)
            if not running:
                break
            if not turn:
                meanwhile()
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                done = future.result()
                del running[future]
                yield done
    except (BrokenExecutor, PermissionError, BlockingIOError):
        batches += running.values()
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    import multiprocessing
    import signal
    import threading

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)  # an orphan would go on holding the lock that it inherited

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()
    gc.freeze()


def _run_batch(batch: list[Job], rules: Rules) -> tuple[int, list[Result]]:
    size = sum(job.size for job in batch)
    return size, [run_job(job, rules) for job in batch]
