"""A Redis primary and its replica behind one address, as a hosted service gives them."""

import socket
import subprocess
import threading
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from socketserver import BaseRequestHandler, ThreadingTCPServer

from redis import Redis, RedisError

from footfall.buffer.connect import connect
from footfall.embedded.redis import CONFIGURATION
from tests.serving import eventually, free_port

PASSWORD = "failover"


class Failover:
    """`with Failover(folder) as pair:` serves on `pair.url`. `primary` and `replica` are direct clients."""

    def __init__(self, folder, program="redis-server"):
        self._folder, self._program = Path(folder), program

    def __enter__(self):
        with ExitStack() as stack:
            self.primary, self.replica = self._start(stack), self._start(stack)
            self.replica.replicaof("127.0.0.1", _port(self.primary))
            eventually(self._is_linked)
            self._relay = stack.enter_context(_Relay(_port(self.primary)))
            self.url = f"redis://:{PASSWORD}@127.0.0.1:{self._relay.server_address[1]}/0"
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def fail_over(self):
        """Swap the roles, losing no write. Open connections stay with the demoted server."""
        self.primary.execute_command("FAILOVER")
        eventually(lambda: self.replica.info("replication")["role"] == "master")
        self.primary, self.replica = self.replica, self.primary
        self._relay.target = _port(self.primary)
        eventually(self._is_linked)

    def _is_linked(self):
        replica, primary = self.replica.info("replication"), self.primary.info("replication")
        return (
            replica.get("master_link_status") == "up"
            and replica["master_failover_state"] == "no-failover"
            and primary.get("slave0", {}).get("state") == "online"
        )

    def _start(self, stack):
        port = free_port()
        folder = self._folder / f"redis-{port}"
        folder.mkdir(parents=True)
        text = CONFIGURATION.format(
            host="127.0.0.1", port=port, password=PASSWORD, megabytes=1024, rewrite_bytes="64mb"
        )
        (folder / "redis.conf").write_text(
            f"{text}masterauth {PASSWORD}\nrepl-diskless-sync-delay 0\nlogfile redis.log\n"
        )
        # SIGXFSZ stays ignored, so that a test can make writes fail by a limit on the size of files.
        process = subprocess.Popen([self._program, "./redis.conf"], cwd=folder, restore_signals=False)
        stack.enter_context(process)
        stack.callback(process.kill)
        client = stack.enter_context(closing(connect(f"redis://:{PASSWORD}@127.0.0.1:{port}")))

        def answers():
            with suppress(RedisError):
                return client.ping()

        eventually(answers)
        return client


def _port(client: Redis):
    return client.connection_pool.connection_kwargs["port"]


class _Relay(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), _Link)
        self.target = target
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def server_close(self):
        self.shutdown()
        super().server_close()


class _Link(BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.target)) as upstream:
            answers = threading.Thread(target=_copy, args=[upstream, self.request], daemon=True)
            answers.start()
            _copy(self.request, upstream)
            answers.join()


def _copy(source, sink):
    with suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while piece := source.recv(1 << 16):
            sink.sendall(piece)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)
