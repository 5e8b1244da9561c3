"""Threads, fork, signals and memory."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import enc8
from support import ENCODERS, TEXTS, finish, python, start


@pytest.mark.parametrize("threads", [1, None])
def test_threads_share_a_model(large_model: Path, threads: int | None) -> None:
    model = enc8.load(large_model, threads=threads)
    jobs = [[" ".join(TEXTS * (1 + (job * text) % 7)) for text in range(1 + job % 5)] for job in range(60)]
    expected = [enc8.load(large_model, threads=1).embed(job) for job in jobs]
    with ThreadPoolExecutor(6) as pool:
        for actual, wanted in zip(pool.map(model.embed, jobs), expected, strict=True):
            assert np.array_equal(actual, wanted)


def test_uses_no_more_threads_than_cores() -> None:
    assert 1 <= enc8.load(ENCODERS / "sentence", threads=1000).threads <= (os.cpu_count() or 1)


def test_other_threads_run_during_a_call(large_model: Path) -> None:
    # With so long an interval, a thread loses the GIL only by giving it up.
    code = """
        import numpy, threading
        model = enc8.load(sys.argv[1])
        model.embed("a cat")
        sys.setswitchinterval(1000)
        for inputs in ("a cat " * 2000, numpy.full((1, 4000), 5)):
            worker = threading.Thread(target=model.embed, args=(inputs,))
            worker.start()
            print(worker.is_alive())
            worker.join()
    """
    assert python(code, large_model).split() == ["True", "True"]


def test_a_child_of_fork_goes_on_while_its_parent_is_at_work(large_model: Path) -> None:
    code = """
        import os, threading
        model = enc8.load(sys.argv[1])
        expected = model.embed("a cat sat").tolist()
        stop = threading.Event()
        def work():
            while not stop.is_set():
                model.embed(["a dog ran"] * 50)
        worker = threading.Thread(target=work)
        worker.start()
        for _ in range(10):
            if (child := os.fork()) == 0:
                same = model.embed("a cat sat").tolist() == expected
                has_threads = len(os.listdir("/proc/self/task")) >= model.threads
                del model
                os._exit(0 if same and has_threads else 1)
            print(os.waitpid(child, 0)[1])
        stop.set()
    """
    assert python(code, large_model).split() == ["0"] * 10


def test_a_daemon_thread_may_be_in_a_call_at_exit(large_model: Path) -> None:
    code = """
        import threading, time
        model = enc8.load(sys.argv[1])
        def work(model=model):
            while True:
                model.embed("a cat")
        for _ in range(3):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.2)
    """
    assert python(code, large_model) == ""


# Left alone, each would take many minutes.
@pytest.mark.parametrize("inputs", ["['a cat sat ' * 2000] * 50_000", "numpy.full((5000, 8000), 5, 'i1')"])
def test_ctrl_c_ends_a_long_call(large_model: Path, inputs: str) -> None:
    code = f"""
        import numpy
        model, inputs = enc8.load(sys.argv[1]), {inputs}
        before = model.embed("a cat").tolist()
        try:
            print(flush=True)
            model.embed(inputs)
        except KeyboardInterrupt:
            print(model.embed("a cat").tolist() == before)
    """
    process = start(code, large_model)
    process.stdout.readline()
    time.sleep(0.3)
    process.send_signal(signal.SIGINT)
    assert finish(process, seconds=20) == "True"


def test_memory_follows_the_texts_and_not_the_models_limit(large_model: Path) -> None:
    code = """
        import numpy, re
        def megabytes():
            return int(re.search(r"VmPeak:\\s*(\\d+)", open("/proc/self/status").read())[1]) >> 10
        model = enc8.load(sys.argv[1], threads=1)
        before = megabytes()
        for texts in ("a cat", ["a cat sat"] * 2000, ["a cat sat"] * 100 + ["a " * 8000] + ["a cat"] * 100):
            model.embed(texts)
            print(megabytes() - before)
    """
    one, many, mixed = map(int, python(code, large_model).split())
    assert one < 4
    assert many < 16
    assert mixed < 64
