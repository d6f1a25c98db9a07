"""A daemon for the tests of programs as plugins."""

import uuid
from pathlib import Path

from variants import put


class Programs:
    """A daemon, and programs for it. Every process of theirs has a mark in its environment."""

    def __init__(self, start_daemon, folder, *flags):
        self.folder = folder
        self.mark = uuid.uuid4().hex
        self.daemon = start_daemon("--plugins", folder, "--max-answer", "1M", *flags)
        self.dealer = self.daemon.connect()

    def write(self, settings, name="p", **files):
        for file, text in files.items():
            put(self.folder / f"{name}.d" / file, text.encode()).chmod(0o755)
        settings = f"{settings}\n[environment]\nMARK = {self.mark}\n"
        return put(self.folder / f"{name}.conf", settings.encode())

    def add(self, settings, name="p", **files):
        self.write(settings, name, **files)
        listing = self.dealer.call(reload={}).reload.listing
        assert not listing.unused_files
        return next(plugin for plugin in listing.plugins if plugin.name == name)

    def add_shell(self, settings=""):
        """A program that runs its puzzle as a script."""
        self.add(f"command = sh /dev/stdin\n{settings}")

    def solve(self, puzzle, **fields):
        return self.dealer.solve("p", puzzle, **fields)

    def processes(self, name=""):
        """Those that jobs have started, by their state's letter. `name` picks one program's."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            try:
                variables = (folder / "environ").read_bytes()
                if self.mark.encode() in variables and b"/job-" in variables:
                    head, _, tail = (folder / "stat").read_text().rpartition(") ")
                    if head.endswith(name):
                        found[int(folder.name)] = tail[0]
            except OSError:
                continue  # it has just ended
        return found

    def are_paused(self, pids):
        """One that was in a call to the monitor, which is paused too, stays in that call."""
        states = self.processes()
        return {states[pid] for pid in pids} in ({"T"}, {"T", "D"})

    def restarts(self):
        plugins = self.dealer.call(stats={}).stats.plugins
        return next(plugin for plugin in plugins if plugin.name == "p").worker_restarts
