"""Headless Chromium, driven over the DevTools protocol."""

import json
import os
import shutil
import signal
import subprocess
import time
from base64 import b64decode
from contextlib import contextmanager

from websockets.sync.client import connect

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--hide-scrollbars"),
    "--remote-debugging-port=0",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]
PATIENCE_S = 120


@contextmanager
def chromium(profile):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "This test needs `chromium` on the PATH."
    command = [program, *FLAGS, f"--user-data-dir={profile}", "about:blank"]
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True)
    try:
        address = profile / "DevToolsActivePort"
        wait_until(lambda: address.exists() and len(address.read_text().split()) == 2)
        url = "ws://127.0.0.1:{}{}".format(*address.read_text().split())
        with connect(url, max_size=None, open_timeout=PATIENCE_S, ping_interval=None) as socket:
            yield Tab(socket)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def wait_until(holds):
    deadline = time.monotonic() + PATIENCE_S
    while not holds():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.1)


class Tab:
    def __init__(self, socket):
        self.socket, self.session, self.sent, self.events = socket, {}, 0, []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def call(self, method, **params):
        self.sent += 1
        self.socket.send(
            json.dumps({"id": self.sent, "method": method, "params": params, **self.session})
        )
        while (message := json.loads(self.socket.recv(PATIENCE_S))).get("id") != self.sent:
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def evaluate(self, expression):
        answer = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def wait_for(self, expression):
        wait_until(lambda: self.evaluate(expression))

    def open_report(self, path, width=1280, height=800):
        self.call("Page.navigate", url="about:blank")
        self.events.clear()
        self.resize(width, height)
        self.call("Page.navigate", url=path.resolve().as_uri())
        self.wait_for("!!document.getElementById('episode-count')?.textContent")

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)

    def screenshot(self, path, **clip):
        area = {"clip": clip | {"scale": 1}, "captureBeyondViewport": True} if clip else {}
        path.write_bytes(b64decode(self.call("Page.captureScreenshot", **area)["data"]))

    def _events(self, *methods):
        self.evaluate("0")  # Collects those that are still on their way.
        return [event["params"] for event in self.events if event.get("method") in methods]

    def complaints(self):
        """All that reached the console, a refusal by the page's security policy included."""
        return self._events("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded")

    def requests(self):
        urls = [event["request"]["url"] for event in self._events("Network.requestWillBeSent")]
        return [url for url in urls if not url.startswith("data:")]


@contextmanager
def firefox(profile):
    """A function that opens a file in headless Firefox, and evaluates an expression there."""
    program = shutil.which("firefox") or shutil.which("firefox-esr")
    assert program, "This test needs `firefox` on the PATH."
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    home = os.environ | {"HOME": str(profile)}
    process = subprocess.Popen(command, env=home, start_new_session=True, **quiet)
    try:
        address = profile / "WebDriverBiDiServer.json"
        wait_until(lambda: address.exists() and address.read_text().strip().endswith("}"))
        url = "ws://127.0.0.1:{ws_port}/session".format(**json.loads(address.read_text()))
        with connect(url, max_size=None, open_timeout=PATIENCE_S, ping_interval=None) as socket:

            def call(method, **params):
                socket.send(json.dumps({"id": 1, "method": method, "params": params}))
                answer = json.loads(socket.recv(PATIENCE_S))
                assert answer["type"] == "success", answer
                return answer["result"]

            call("session.new", capabilities={})
            tab = {"context": call("browsingContext.create", type="tab")["context"]}

            def evaluate(expression, page=None):
                if page:
                    call("browsingContext.navigate", url=page.as_uri(), wait="complete", **tab)
                found = call(
                    "script.evaluate", expression=expression, target=tab, awaitPromise=True
                )
                assert found["type"] == "success", found
                return found["result"].get("value")

            evaluate.call, evaluate.tab = call, tab
            yield evaluate
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
