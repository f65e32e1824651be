"""A relay to ClickHouse that can hold back an insert of hits, or its answer."""

import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx


class _Hold:
    def __init__(self, what):
        self.what, self.dropped = what, False
        self.reached, self.ended = threading.Event(), threading.Event()

    def drop(self):
        self.dropped = True


class Relay(ThreadingHTTPServer):
    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=None)
        self.holds = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    @contextmanager
    def holding(self, what):
        """Waits for the next insert of hits, and holds its "request" or its "answer" until the block ends."""
        self.holds.append(hold := _Hold(what))
        try:
            assert hold.reached.wait(90), "the spare loader stores nothing"
            yield hold
        finally:
            hold.ended.set()

    def pass_on(self, what, body):
        """False if it is to be lost."""
        if self.holds and self.holds[0].what == what and re.match(rb"INSERT INTO \W?footfall\W+hits", body):
            hold = self.holds.pop()
            hold.reached.set()
            hold.ended.wait()
            return not hold.dropped
        return True

    def handle_error(self, *_):
        """Either side may be killed at any moment; the other sees its connection close."""

    def server_close(self):
        self.shutdown()
        self.upstream.close()
        super().server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if self.headers.get("transfer-encoding") == "chunked":
            del self.headers["transfer-encoding"]
            while size := int(self.rfile.readline(), 16):
                body += self.rfile.read(size + 2)[:size]
            self.rfile.readline()
        self.server.pass_on("request", body)
        answer = self.server.upstream.request(
            self.command, self.path, content=body, headers=self.headers.items()
        )
        if answer.is_success and not self.server.pass_on("answer", body):
            return
        self.send_response(answer.status_code)
        for name, value in answer.headers.items():
            if name.startswith("x-clickhouse"):
                self.send_header(name, value)
        self.send_header("content-length", len(answer.content))
        self.end_headers()
        self.wfile.write(answer.content)

    do_GET = do_POST

    def log_message(self, *_):
        pass
