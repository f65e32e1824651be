"""A relay to ClickHouse that can lose the answer to an insert which has succeeded."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx


class Relay(ThreadingHTTPServer):
    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=None)
        self.losing = threading.Event()
        self.lost = 0
        threading.Thread(target=self.serve_forever, daemon=True).start()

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
        answer = self.server.upstream.request(
            self.command, self.path, content=body, headers=self.headers.items()
        )
        if self.server.losing.is_set() and "insert_deduplication_token" in self.path and answer.is_success:
            self.server.lost += 1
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
