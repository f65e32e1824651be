"""A service's port and passwords, which are kept from run to run."""

import errno
import json
import secrets
import socket
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from .folder import write_private

HOST = "127.0.0.1"
OWNER = "footfall"
ANALYST = "analyst"
DATABASE = "footfall"

# Below the range from which systems number outgoing connections, one of which could take the port.
PORTS = range(20_000, 32_768)


@dataclass(frozen=True)
class Login:
    port: int
    password: str
    analyst_password: str

    @classmethod
    def read(cls, path: Path) -> Login:
        return cls(**json.loads(path.read_bytes()))

    @classmethod
    def settle(cls, path: Path) -> Login:
        """The login for a service that is about to start: the last one, on another port if that is taken."""
        if path.exists():
            login = cls.read(path)
        else:
            login = cls(secrets.choice(PORTS), secrets.token_hex(16), secrets.token_hex(16))
        while not _is_free(login.port):
            login = replace(login, port=secrets.choice(PORTS))
        write_private(path, json.dumps(asdict(login)).encode())
        return login


def _is_free(port: int) -> bool:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, port))
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                return False
            raise
    return True
