"""Drives the system's Firefox by WebDriver BiDi, through the few calls of Playwright's that the tests use."""

import json
import shutil
import subprocess
import time
from contextlib import ExitStack, contextmanager
from itertools import count
from types import SimpleNamespace

from websockets.sync.client import connect

from tests.tracker.recorder import until

PREFERENCES = {
    "network.dns.disabled": True,  # it reaches only loopback, whose names need no look-up
    "network.proxy.type": 0,
    "network.connectivity-service.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
}


class Firefox:
    def __init__(self, profile):
        self._profile = profile
        self._ids = count()
        self._stack = ExitStack()
        self.on_error = lambda text: None

    def __enter__(self):
        program = shutil.which("firefox-esr") or shutil.which("firefox")
        assert program, "Firefox is missing: `make test` installs it"
        lines = (
            f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in PREFERENCES.items()
        )
        (self._profile / "user.js").write_text("\n".join(lines))
        command = [
            program,
            "--headless",
            "--no-remote",
            "--profile",
            self._profile,
            "--remote-debugging-port=0",
        ]
        with ExitStack() as stack:
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.terminate)
            announced = self._profile / "WebDriverBiDiServer.json"
            address = json.loads(until(lambda: announced.exists() and announced.read_text(), 120))
            url = f"ws://{address['ws_host']}:{address['ws_port']}/session"
            self._socket = stack.enter_context(connect(url, proxy=None, ping_interval=None, open_timeout=60))
            self.call("session.new", capabilities={"alwaysMatch": {"unhandledPromptBehavior": "dismiss"}})
            self.call("session.subscribe", events=["log.entryAdded"])
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def call(self, method, **params):
        id = next(self._ids)
        self._socket.send(json.dumps({"id": id, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(60))).get("id") != id:
            entry = message.get("params", {})
            if entry.get("type") == "javascript" and not entry["text"].startswith("Content-Security-Policy"):
                self.on_error(entry["text"])
        assert message["type"] == "success", message
        return message["result"]

    @contextmanager
    def new_context(self):
        """With cookies and storage of its own."""
        user = self.call("browser.createUserContext")["userContext"]
        context = SimpleNamespace(new_page=lambda: Tab(self, context, user))
        try:
            yield context
        finally:
            self.call("browser.removeUserContext", userContext=user)


class Tab:
    def __init__(self, firefox, context, user):
        self.context = context
        self._firefox = firefox
        self._id = firefox.call("browsingContext.create", type="tab", userContext=user)["context"]

    def _call(self, method, **params):
        return self._firefox.call(method, context=self._id, **params)

    def on(self, event, listener):
        assert event == "pageerror"
        self._firefox.on_error = listener

    def goto(self, url):
        self._call("browsingContext.navigate", url=url, wait="complete")

    def go_back(self):
        self._call("browsingContext.traverseHistory", delta=-1)

    def close(self):
        self._call("browsingContext.close")

    def evaluate(self, source, argument=None):
        """The value of a script; or if that is a function, what it returns for the argument."""
        expression = f"""(async value => JSON.stringify(
            await (typeof value == "function" ? value({json.dumps(argument)}) : value) ?? null
        ))(eval({json.dumps(source)}))"""
        target = {"context": self._id}
        answer = self._firefox.call(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def click(self, selector):
        locator = {"type": "css", "value": selector}
        nodes = until(lambda: self._call("browsingContext.locateNodes", locator=locator)["nodes"])
        origin = {"type": "element", "element": {"sharedId": nodes[0]["sharedId"]}}
        actions = [
            {"type": "pointerMove", "x": 0, "y": 0, "origin": origin},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerUp", "button": 0},
        ]
        self._call("input.performActions", actions=[{"type": "pointer", "id": "mouse", "actions": actions}])

    def wait_for_timeout(self, milliseconds):
        time.sleep(milliseconds / 1000)
