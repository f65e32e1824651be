"""A real nginx on loopback, with a certificate of its own."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

from tests.serving import eventually

_AROUND = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    {temporary}
    {servers}
}}"""


def certify(folder):
    """A self-signed certificate for 127.0.0.1, and its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*request.split(), "-config", os.devnull, *names], check=True, capture_output=True)
    return certificate, key


@contextmanager
def listening(command, port):
    def answers():
        assert process.poll() is None, f"{command[0]} has stopped"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command) as process:
        try:
            eventually(answers)
            yield
        finally:
            process.terminate()


def nginx(folder, servers, port):
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = " ".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(_AROUND.format(temporary=temporary, servers=servers))
    program = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin")
    return listening([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"], port)
