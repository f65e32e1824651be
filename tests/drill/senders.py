"""The load, and its ledger. Each hit's title is its number."""

import itertools
import threading
import time

import httpx

from tests.serving import CHROME

PAGES = 20
HITS_A_VISITOR = 50


class Senders:
    """Half behave as the tracker does, and send again until acknowledged. Half give no id, and send once."""

    def __init__(self, url, site_id, count=4):
        self.acknowledged = set()
        self.in_doubt = set()
        self.resent = 0
        self._url, self._site_id = url, site_id
        self._numbers = itertools.count()
        self._stopping = threading.Event()
        self._threads = [threading.Thread(target=self._send, args=[n % 2], daemon=True) for n in range(count)]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        for thread in self._threads:
            thread.join()

    def _send(self, resends):
        with httpx.Client(base_url=self._url, headers={"user-agent": CHROME}, timeout=2) as http:
            while not self._stopping.wait(0.15):
                numbers, first_sent = [next(self._numbers) for _ in range(5)], time.time()
                while not (stored := self._post(http, numbers, resends, int(time.time() - first_sent))):
                    if self._stopping.wait(0.2) or not resends:
                        break
                    self.resent += len(numbers)
                (self.acknowledged if stored else self.in_doubt).update(numbers)

    def _post(self, http, numbers, with_ids, age):
        hits = [
            {
                "site": self._site_id,
                "url": f"https://example.com/{n % PAGES}",
                "title": str(n),
                "visitor": n // HITS_A_VISITOR,
                "age": age + 7200 * (n // HITS_A_VISITOR % 7 == 0),  # some are past hits
            }
            | ({"id": str(n)} if with_ids else {})
            for n in numbers
        ]
        try:
            status = http.post("/hit", json=hits).status_code
        except httpx.TransportError:
            return False
        assert status in (204, 503), status
        return status == 204
