"""A server for either protocol, in a thread or as a script. By default it walks to the origin."""

import argparse
import json
import os
import threading
import time

import msgpack
import numpy as np
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve


def walk(observation):
    return {"actions": -10.0 * observation["states"]}


class Drop(Exception):
    """Raise it in `policy` to cut the connection."""


class StandIn:
    def __init__(self, protocol="openpi", policy=walk, port=0, key=None, needs=None, greeting=None):
        """What `policy` returns is the reply. If that is bytes, they are sent as they are."""
        self.protocol, self.policy, self.key, self.needs = protocol, policy, key, needs
        self.greeting = greeting or {}
        self.frames, self.observations, self.envelopes, self.authorizations = [], [], [], []
        self.server = serve(
            self._handle, "127.0.0.1", port, process_request=self._admit, max_size=None
        )
        self.url = f"ws://127.0.0.1:{self.server.socket.getsockname()[1]}"

    def __enter__(self):
        self.thread = threading.Thread(target=self.server.serve_forever, daemon=True)
        self.thread.start()
        return self

    def __exit__(self, *error):
        self.server.shutdown()
        self.thread.join()

    def _admit(self, connection, request):
        given = request.headers.get("Authorization", "")
        self.authorizations.append(given)
        if self.key and given.partition(" ")[2] != self.key:
            return connection.respond(401, f"bad key: {given}")
        return None

    def _handle(self, websocket):
        try:
            if self.protocol == "openpi":
                websocket.send(self._pack(self.greeting))
            for frame in websocket:
                self.frames.append(frame)
                if (reply := self._answer(msgpack.unpackb(frame, object_hook=_array))) is not None:
                    websocket.send(reply)
        except (Drop, ConnectionClosed):
            websocket.close_socket()

    def _answer(self, message):
        if self.protocol == "openpi":
            kind, reply = self._infer(message)
            return reply if isinstance(reply, bytes | str) else self._pack(reply)
        self.envelopes.append(message)
        if message["type"] == "hello":
            kind, reply = "hello", {"observation_params": self.needs} | self.greeting
        elif message["type"] == "observation":
            kind, reply = self._infer(message["payload"])
        else:
            return None
        payload = {"error": reply} if kind == "error" else reply
        envelope = {"type": kind, "payload": payload, "seq": message["seq"], "timestamp": 0.0}
        return reply if isinstance(reply, bytes) else self._pack(envelope)

    def _infer(self, observation):
        self.observations.append(observation)
        try:
            return "action", self.policy(observation)
        except Drop:
            raise
        except Exception as error:
            return "error", f"In the policy:\n{type(error).__name__}: {error}\n"

    def _pack(self, message):
        def encode(array):
            parts = {"__ndarray__": True, "data": array.tobytes(), "dtype": array.dtype.str}
            spell = str.encode if self.protocol == "openpi" else str
            return {spell(key): part for key, part in (parts | {"shape": array.shape}).items()}

        return msgpack.packb(message, default=encode)


def _array(item):
    parts = {key.decode() if isinstance(key, bytes) else key: item[key] for key in item}
    if "__ndarray__" not in parts:
        return item
    return np.frombuffer(parts["data"], parts["dtype"]).reshape(parts["shape"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--protocol", default="openpi")
    parser.add_argument("--label", default="")
    parser.add_argument("--greeting", type=json.loads)
    parser.add_argument("--die-after", type=int)
    parser.add_argument("--idle", type=int, metavar="ACTION_SIZE")
    arguments = parser.parse_args()

    def mortal(observation):
        if len(server.observations) == arguments.die_after:
            print("out of memory")
            os._exit(9)
        return {"actions": np.zeros((10, arguments.idle))} if arguments.idle else walk(observation)

    key = os.environ.get("STAND_IN_KEY")
    with StandIn(
        arguments.protocol, mortal, arguments.port, key, None, arguments.greeting
    ) as server:
        print(f"serving <{arguments.label}> as {os.getpid()} with the key {key}")
        time.sleep(600)
