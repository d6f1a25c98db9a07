"""The Python package under Ctrl-C and fork."""

import asyncio
import concurrent.futures
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from faults import Watcher
from harness import BUILD, PATIENCE, wait_for
from scripted import poll

import puzzled

pytest_plugins = ["python_clients"]


def test_ctrl_c_cancels_a_blocking_call(server):
    watcher = Watcher(server)

    def interrupt():
        wait_for(lambda: watcher.plugin().running_jobs == 1)
        os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with puzzled.Client(server.endpoint) as client:
        (thread := threading.Thread(target=interrupt)).start()
        with pytest.raises(KeyboardInterrupt):
            client.solve("faulty", "patient", timeout=10 * PATIENCE)
        signal.signal(signal.SIGINT, previous)
        thread.join()
        wait_for(lambda: watcher.plugin().running_jobs == 0)
        assert client.solve("faulty", "echo x").text == "x"


@pytest.mark.parametrize("count", [300, pytest.param(2000, marks=pytest.mark.long)])
def test_interrupts_leave_the_client_working(server, count):
    program = Path(__file__).parent / "programs" / "interrupted.py"
    done = subprocess.run([sys.executable, "-B", program, server.endpoint, str(count)], text=True,
                          capture_output=True, timeout=5 * PATIENCE,
                          env=os.environ | {"PYTHONPATH": str(BUILD / "python")})
    assert (done.returncode, done.stdout, done.stderr) == (0, f"survived {count}\n", "")


@pytest.mark.parametrize("call", ["ping", "close"])
def test_a_signal_handler_may_use_the_client_in_the_middle_of_a_call(scripted, monkeypatch, call):
    """The loan of the socket is made so long that the signal is sure to come during it."""
    monkeypatch.setattr("puzzled._driver._LONGEST_LOAN", PATIENCE)
    handled = threading.Event()

    def serve():
        scripted.answer(scripted.expect())
        request = scripted.expect()
        signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
        wait_for(lambda: poll(scripted) is None and handled.is_set() or call == "close")
        if call == "ping":
            scripted.answer(request, result=dict(data=b"own"))

    with puzzled.Client(scripted.endpoint) as client:
        use = getattr(client, call)
        previous = signal.signal(signal.SIGUSR1, lambda *_: (use(), handled.set()))
        (thread := threading.Thread(target=serve)).start()
        client.solve("any", "connects")
        try:
            outcome = client.solve("any", "x").text
        except puzzled.Cancelled as error:
            outcome = str(error)
        thread.join()
        signal.signal(signal.SIGUSR1, previous)
    assert outcome == {"ping": "own", "close": "the client was closed"}[call]


def in_a_child(calls, close):
    """Each call must raise in a forked child, and `close` must do no harm there."""
    if (child := os.fork()) == 0:
        try:
            signal.alarm(PATIENCE)
            for call in calls:
                with pytest.raises(RuntimeError, match="fork"):
                    call()
            close()
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


def test_a_forked_child_is_told_to_make_its_own_client(server, tmp_path):
    with puzzled.Client(server.endpoint, window=1) as client:
        job = client.submit("faulty", f"await {tmp_path}/gate")
        with concurrent.futures.ThreadPoolExecutor() as threads:
            waiter = threads.submit(job.result)
            wait_for(lambda: any(plugin.running_jobs for plugin in client.stats().plugins))
            try:
                in_a_child([lambda: client.solve("faulty", "echo x"), job.result, job.done,
                            job.cancel, client.ping, lambda: client.solve_many("faulty", [])],
                           client.close)
            finally:
                (tmp_path / "gate").touch()
            assert waiter.result(PATIENCE).attempts == 1


def test_so_is_one_with_an_asyncio_client(server, tmp_path):
    loop = asyncio.new_event_loop()
    client = puzzled.AsyncClient(server.endpoint, window=1)
    job = loop.run_until_complete(client.submit("faulty", f"await {tmp_path}/gate"))
    in_a_child([lambda: asyncio.run(job.result()), job.cancel,
                lambda: asyncio.run(client.solve("faulty", "echo x"))],
               lambda: asyncio.run(client.close()))
    (tmp_path / "gate").touch()
    assert loop.run_until_complete(job.result(PATIENCE)).attempts == 1
    loop.run_until_complete(client.close())
    loop.close()
