"""CURVE keys, from the certificate files that `puzzlectl keygen` writes."""

import os
from typing import NamedTuple

from zmq.auth.certs import load_certificate
from zmq.utils import z85

Path = str | os.PathLike[str]


class Keys(NamedTuple):
    public: bytes
    secret: bytes
    server: bytes


def _checked(key: bytes, path: str) -> bytes:
    if len(key) != 40 or not set(key) <= set(z85.Z85CHARS):
        raise ValueError(f"{path} holds a damaged key: expected 40 characters of Z85")
    return key


def load_keys(key_file: Path | None, server_key_file: Path | None) -> Keys | None:
    if key_file is None and server_key_file is None:
        return None
    if key_file is None or server_key_file is None:
        raise ValueError("CURVE needs both key_file and server_key_file")
    own, server = os.fspath(key_file), os.fspath(server_key_file)
    if os.path.exists(own + "_secret"):
        own += "_secret"
    public, secret = load_certificate(own)
    if secret is None:
        raise ValueError(f"{own} holds no secret key, and there is no {own}_secret")
    return Keys(_checked(public, own), _checked(secret, own),
                _checked(load_certificate(server)[0], server))
