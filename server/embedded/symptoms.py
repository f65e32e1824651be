"""What can be seen from outside of a service that does not answer."""

from contextlib import suppress
from pathlib import Path

from .folder import Folder, private

QUOTED_LINES = 8


def frozen(folder: Folder) -> str:
    """A sentence if the service or its keeper was stopped by a signal. Only Linux tells."""
    for file in (folder.pid, folder.keeper_pid):
        with suppress(OSError, ValueError):
            pid = int(file.read_text())
            if Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] in "Tt":
                return f"Process {pid} is frozen: `kill -CONT {pid}` resumes it."
    return ""


def log_size(folder: Folder) -> int:
    try:
        return folder.log.stat().st_size
    except FileNotFoundError:
        return 0


def last_words(folder: Folder, since: int) -> str:
    """The log from this offset on, since older lines tell of older troubles; or why it has nothing."""
    lines: list[str] = []
    if (size := log_size(folder)) > since:
        with folder.log.open("rb") as log:
            log.seek(since)
            lines = log.read(size - since).decode(errors="replace").splitlines()[-40:]
    quoted = list(dict.fromkeys(filter(None, lines)))[-QUOTED_LINES:]
    said = [f"From {folder.log}:", *quoted] if quoted else []
    try:
        with open(folder.log, "a", opener=private) as output:
            output.write(f"A command gave up waiting for {folder.name}\n")
    except OSError as error:
        said.append(f"{folder.log} cannot be written: {error.strerror}.")
    return "\n".join(said) or f"It wrote nothing to {folder.log}."
