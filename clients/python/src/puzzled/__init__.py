"""Clients for the puzzled daemon: `Client` blocks, and `AsyncClient` is for asyncio.

    with puzzled.Client() as client:
        print(client.solve("lightsoff", "000/110/010").text)
"""

from ._asyncio import AsyncClient, AsyncJob
from ._blocking import Client, Job
from ._errors import (
    BadRequest, Busy, Cancelled, Error, GaveUp, Internal, InvalidInput, Lost, OutOfMemory,
    PluginFailed, ShuttingDown, Timeout, TooLarge, Unauthorized, Unfinished, UnknownPlugin,
    UnknownTicket, Unreachable, Unsolvable, Unsupported, WrongAnswer,
)
from ._results import Progress, Result

__version__ = "1.2.0"

__all__ = [
    "AsyncClient", "AsyncJob", "Client", "Job", "Progress", "Result",
    "BadRequest", "Busy", "Cancelled", "Error", "GaveUp", "Internal", "InvalidInput", "Lost",
    "OutOfMemory", "PluginFailed", "ShuttingDown", "Timeout", "TooLarge", "Unauthorized",
    "Unfinished", "UnknownPlugin", "UnknownTicket", "Unreachable", "Unsolvable", "Unsupported",
    "WrongAnswer",
]
