"""`server.py PROTOCOL PORT ACTION_SIZE`: its actions change with every byte that it is sent."""

import sys
import zlib

import msgpack
import numpy as np
from websockets.sync.server import serve

PROTOCOL, PORT, SIZE = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])


def actions(received, spell):
    chunk = np.random.default_rng(zlib.crc32(received)).uniform(-1, 1, (6, SIZE))
    parts = {"__ndarray__": True, "data": chunk.tobytes(), "dtype": "<f8", "shape": chunk.shape}
    return {"actions": {spell(key): part for key, part in parts.items()}}


def openpi(connection):
    connection.send(msgpack.packb({}))
    for frame in connection:
        connection.send(msgpack.packb(actions(frame, str.encode)))


def vla_eval(connection):
    for frame in connection:
        message = msgpack.unpackb(frame)
        received = msgpack.packb(message["payload"])
        if message["type"] == "episode_start":
            start = received
        elif message["type"] == "hello":
            connection.send(msgpack.packb(message | {"payload": {}}))
        elif message["type"] == "observation":
            reply = {"type": "action", "payload": actions(start + received, str)}
            connection.send(msgpack.packb(message | reply))


with serve(globals()[PROTOCOL], "127.0.0.1", PORT, max_size=None) as server:
    server.serve_forever()
