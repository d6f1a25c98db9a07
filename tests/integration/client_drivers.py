"""The C library and the two Python clients behind one interface, for a common table of tests.

`start(**fields)` takes the fields of programs/driver.c, and gives a job's id without waiting.
`outcome(id)` gives a future of its final reply, with the fields that the program prints.
With `follow=True`, `answers[id]` and `logs[id]` grow as the job's callbacks are called.
"""

import asyncio
import collections
import concurrent.futures
import itertools
import json
import subprocess
import threading
from types import SimpleNamespace

from harness import BUILD, PATIENCE, pb

import puzzled  # harness has put the build tree on the path


class Driver:
    def __init__(self):
        self.ids = itertools.count(1)
        self.outcomes = collections.defaultdict(concurrent.futures.Future)
        self.answers, self.logs = collections.defaultdict(list), collections.defaultdict(str)

    def start(self, puzzle="", **fields):
        job = next(self.ids)
        self.outcome(job)
        if fields.get("call", "solve") == "solve":
            fields = dict(plugin="faulty", puzzle=puzzle) | fields
        self.submit(job, fields)
        return job

    def call(self, puzzle="", **fields):
        return self.reply(self.start(puzzle, **fields))

    def hear(self, id, answer=None, piece=""):
        self.answers[id] += [answer] * (answer is not None)
        self.logs[id] += piece

    def outcome(self, job):
        return self.outcomes[job]

    def reply(self, job):
        return self.outcome(job).result(PATIENCE)


class CDriver(Driver):
    def __init__(self, settings):
        super().__init__()
        self.process = subprocess.Popen(
            [BUILD / "tests" / "bin" / "driver", json.dumps(settings, default=str)],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.reader = threading.Thread(target=self.read)
        self.reader.start()

    def read(self):
        for line in self.process.stdout:
            if "status" in (fields := json.loads(line)):
                self.outcome(fields["id"]).set_result(SimpleNamespace(**fields))
            else:
                self.hear(**fields)

    def submit(self, job, fields):
        print(json.dumps(dict(fields, id=job)), file=self.process.stdin, flush=True)

    def cancel(self, job):
        print(json.dumps(dict(cancel=job)), file=self.process.stdin, flush=True)

    def close(self):
        with self.process:
            self.process.stdin.close()
            self.reader.join()
        assert self.process.returncode == 0


def in_seconds(fields):
    return {name.removesuffix("_ms"): value / 1000 if name.endswith("_ms") else value
            for name, value in fields.items()}


def call_on(driver, job, fields):
    """Gives a method of a Python client and its arguments."""
    client, fields = driver.client, in_seconds(fields)
    if fields.pop("follow", False):
        fields.update(on_answer=lambda result: driver.hear(job, answer=result.text),
                      on_log=lambda piece: driver.hear(job, piece=piece))
    call = fields.pop("call", "solve")
    if call == "solve":
        fields["puzzle"] += "x" * fields.pop("pad", 0)
        call = "detach" if fields.pop("detach", False) else "submit"
    elif call == "kill":
        return client.kill, [fields.pop("number", None) or fields.pop("ticket")], fields
    return getattr(client, call), [], fields


def as_printed(value):
    reply = SimpleNamespace(status="ok", message="", attempts=None, ticket="")
    if isinstance(value, puzzled.Error):
        reply.status, reply.message, reply.attempts = value.status, str(value), value.attempts
    elif isinstance(value, puzzled.Result):
        reply.text, reply.attempts = value.text[:100], value.attempts
        reply.stop_reason, reply.warnings = value.stop_reason or "", value.warnings
    elif isinstance(value, str):
        reply.ticket = value
    elif isinstance(value, pb.ListJobsReply):
        reply.tickets = [job.ticket for job in value.jobs if job.ticket]
    elif isinstance(value, pb.ReloadReply):
        reply.refused = {file.plugin: file.reason for file in value.listing.unused_files
                         if file.state == pb.FILE_STATE_REFUSED}
    for name in ("objective bound sense cpu_us peak_memory_bytes log ticket plugin tag "
                 "puzzle_name").split():
        if hasattr(value, name):
            setattr(reply, name, getattr(value, name))
    reply.best = best.text if (best := getattr(value, "best", None)) else None
    return reply


class BlockingDriver(Driver):
    def __init__(self, settings):
        super().__init__()
        self.client = puzzled.Client(**in_seconds(settings))
        self.threads = concurrent.futures.ThreadPoolExecutor(64)
        self.jobs = {}

    def submit(self, job, fields):
        method, args, fields = call_on(self, job, fields)
        if method == self.client.submit:
            self.jobs[job] = method(**fields)
            method, fields = self.jobs[job].result, {}

        def finish():
            try:
                return as_printed(method(*args, **fields))
            except puzzled.Error as error:
                return as_printed(error)

        self.outcomes[job] = self.threads.submit(finish)

    def cancel(self, job):
        self.jobs[job].cancel()

    def close(self):
        self.client.close()
        self.threads.shutdown()


class AsyncioDriver(Driver):
    def __init__(self, settings):
        super().__init__()
        self.client = puzzled.AsyncClient(**in_seconds(settings))
        self.jobs = {}
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self.loop.run_forever)
        self.thread.start()

    def submit(self, job, fields):
        async def finish():
            method, args, keywords = call_on(self, job, fields)
            try:
                value = await method(*args, **keywords)
                if isinstance(value, puzzled.AsyncJob):
                    self.jobs[job] = value
                    value = await value.result()
            except puzzled.Error as error:
                value = error
            return as_printed(value)

        self.outcomes[job] = asyncio.run_coroutine_threadsafe(finish(), self.loop)

    def cancel(self, job):
        self.loop.call_soon_threadsafe(lambda: self.jobs[job].cancel())

    def close(self):
        asyncio.run_coroutine_threadsafe(self.client.close(), self.loop).result(PATIENCE)
        concurrent.futures.wait(self.outcomes.values(), PATIENCE)
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()


DRIVERS = {"c": CDriver, "blocking": BlockingDriver, "asyncio": AsyncioDriver}
