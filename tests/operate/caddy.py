"""A real Caddy on loopback."""

import subprocess
from pathlib import Path

from tests.operate.nginx import listening

_NEED = Path(__file__).parents[2] / "scripts" / "need.sh"
_OPTIONS = "{\n\tadmin off\n\tauto_https off\n\tdefault_bind 127.0.0.1\n}\n"


def caddy(folder, sites, port):
    subprocess.run([_NEED, "caddy"], check=True)
    (file := folder / "Caddyfile").write_text(_OPTIONS + sites)
    homes = [f"XDG_{kind}_HOME={folder}" for kind in ("CONFIG", "DATA")]
    return listening(["env", *homes, "caddy", "run", "--config", file, "--adapter", "caddyfile"], port)
