"""ClickHouse's own HTTP handler, with the files in docker/clickhouse/, as an external server for tests.

chDB's npm package holds clickhouse-local as a library, which can listen. It has no clusters or replication.
"""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import httpx

from tests.serving import eventually, free_port

ROOT = Path(__file__).parent.parent
PASSWORDS = {"OWNER_PASSWORD": "owner-secret", "ANALYST_PASSWORD": "analyst-secret"}

CONFIG = """<clickhouse>
    <listen_host>127.0.0.1</listen_host>
    <http_port>{port}</http_port>
    <users_config>users.xml</users_config>
</clickhouse>"""
# clickhouse-local runs its own query as `default`, which may do nothing else.
DEFAULT_USER = """<clickhouse><users><default>
    <password></password>
    <networks><ip>127.0.0.1</ip></networks>
    <profile>default</profile>
    <grants><query>GRANT SYSTEM LISTEN ON *.*</query></grants>
</default></users></clickhouse>"""
LISTEN = """
    SYSTEM START LISTEN HTTP;
    SELECT sleepEachRow(1) FROM numbers(1000000000) SETTINGS max_block_size = 1 FORMAT Null"""


class Listener:
    """`with Listener(folder) as listener:`. Each start has the same port and data."""

    def __init__(self, folder):
        self.folder = Path(folder).absolute()
        self.data = self.folder / "data"
        self.port = free_port()
        self.url = f"http://footfall:{PASSWORDS['OWNER_PASSWORD']}@127.0.0.1:{self.port}"
        self.analyst_url = f"http://analyst:{PASSWORDS['ANALYST_PASSWORD']}@127.0.0.1:{self.port}"
        self._log = self.folder / "clickhouse.log"
        for name, base in {"config": CONFIG.format(port=self.port), "users": "<clickhouse/>"}.items():
            (self.folder / f"{name}.d").mkdir(parents=True, exist_ok=True)
            (self.folder / f"{name}.xml").write_text(base)
            shutil.copy(ROOT / f"docker/clickhouse/{name}.xml", self.folder / f"{name}.d/footfall.xml")
        (self.folder / "users.d/local.xml").write_text(DEFAULT_USER)  # merged after footfall.xml

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def start(self):
        """Returns when it answers."""
        options = [f"--config-file={self.folder}/config.xml", f"--path={self.data}", f"--query={LISTEN}"]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", __name__, library(), "--log-level=error", *options],
                env=os.environ | PASSWORDS | {"PYTHONPATH": str(ROOT)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
            )
        try:
            eventually(lambda: self.process.poll() is not None or self._answers(), 120)
            assert self.process.poll() is None, self.output()
        except BaseException:
            self.stop(signal.SIGKILL)
            raise
        return self

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(90)

    def output(self):
        return self._log.read_text()

    def _answers(self):
        try:
            return httpx.post(self.url, content="SELECT 1").is_success
        except httpx.TransportError:
            return False


def library():
    found = list(ROOT.glob("node_modules/@chdb/lib-*/libchdb.so"))
    assert found, "ClickHouse's library is missing. `npm ci` installs it, on the systems in package.json."
    return found[0]


def run_clickhouse_local(library, *options):
    chdb = ctypes.CDLL(library)
    chdb.chdb_query_cmdline.restype = ctypes.c_void_p
    chdb.chdb_result_error.restype = ctypes.c_char_p
    argv = [argument.encode() for argument in ("clickhouse", *options)]
    result = chdb.chdb_query_cmdline(len(argv), (ctypes.c_char_p * len(argv))(*argv))
    error = chdb.chdb_result_error(ctypes.c_void_p(result))
    sys.exit(error and error.decode())


if __name__ == "__main__":
    run_clickhouse_local(*sys.argv[1:])
