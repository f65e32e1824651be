"""Realistic requests, and wrk to send them."""

import json
import subprocess
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from footfall.demo.traffic import Sent, Traffic

ROUND = "@@@"  # stands for the three digits of wrk's round


class Result(NamedTuple):
    requests: int
    rate: float
    p99_ms: float


def traffic(site_id: str, hits: int) -> list[Sent]:
    """Interleaved visits to 50,000 skewed pages. A fifth of the visitors bring an unseen user agent."""
    visits, now, sent = Traffic(site_id, "example.com", seed=8), int(time.time()), []
    while len(sent) < hits:
        sent += (hit for hit in visits.visit(now + len(sent) // 200) if hit.fields["type"] != "call")
    sent.sort(key=lambda hit: hit.time)
    for number, (when, fields, ip, user_agent) in enumerate(sent):
        visitor = fields["visitor"] + ROUND
        fields |= {"visitor": visitor, "id": f"{number:013x}{ROUND}"}
        ip = ip if ":" in ip else f"{ip.rsplit('.', 2)[0]}.{int(visitor[6:8], 16)}.{ROUND}"
        unseen = f" XWEB/{int(visitor[:6], 16)}{ROUND}" if int(visitor[:4], 16) % 5 == 0 else ""
        sent[number] = Sent(when, fields, ip, user_agent + unseen)
    return sent[:hits]


def posts(sent: list[Sent]) -> Iterator[str]:
    for hit in sent:
        body = json.dumps(hit.fields, ensure_ascii=False, separators=(",", ":"))
        length = f"Content-Type: text/plain\tContent-Length: {len(body.encode())}"
        yield f"POST /hit HTTP/1.1\t{_headers(hit)}\t{length}\t\t{body}"


def pixels(sent: list[Sent]) -> Iterator[str]:
    for hit in sent:
        fields = {name: json.dumps(value) if name == "props" else value for name, value in hit.fields.items()}
        yield get(f"/hit.gif?{urlencode(fields, safe='@')}", _headers(hit))


def get(target: str, headers: str = "Host: localhost") -> str:
    return f"GET {target} HTTP/1.1\t{headers}\t\t"


def save(requests: Iterable[str], file: Path) -> Path:
    with file.open("w", encoding="utf-8") as lines:
        for request in requests:
            lines.write(request.replace("%", "%%").replace(ROUND, "%s") + "\n")
    return file


def wrk(url: str, requests: Path, seconds: int, first_round: int = 100) -> Result:
    script = Path(__file__).with_name("requests.lua")
    command = ["wrk", "-t1", "-c64", f"-d{seconds}", "--timeout", "10", "-s", script, url]
    said = subprocess.run([*command, "--", requests, str(first_round)], capture_output=True, check=True)
    count, microseconds, p99, errors = map(int, said.stdout.splitlines()[-1].split())
    assert errors == 0, said.stdout.decode()
    return Result(count, count / microseconds * 1e6, p99 / 1000)


def _headers(hit: Sent) -> str:
    return f"Host: localhost\tUser-Agent: {hit.user_agent}\tX-Forwarded-For: {hit.ip}"
