"""A server that blocks while it infers, as openpi's does, with its time limits scaled down."""

import asyncio
import threading
import time
from contextlib import contextmanager, suppress

import msgpack
import pytest
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from jostle.policies.servers import client as client_module
from support.servers import client, play_remotely
from support.servers.plane import plane

LIMIT_S = 0.2


@contextmanager
def blocking(stalls_at=None, extra=(), stalled_handshakes=0):
    """Yields its URL and its connections. One request blocks it just after it has sent a ping."""
    loop, connections, requests, stalls = asyncio.new_event_loop(), [], 0, stalled_handshakes

    async def admit(connection, request):
        nonlocal stalls
        if stalls:
            stalls -= 1
            await asyncio.sleep(60)

    async def answer(websocket):
        nonlocal requests
        connections.append(websocket)
        with suppress(ConnectionClosed):
            await websocket.send(msgpack.packb({}))
            async for _ in websocket:
                requests += 1
                if requests == stalls_at:
                    websocket.ping_interval, websocket.ping_timeout = 0, LIMIT_S
                    websocket.start_keepalive()
                    for _ in range(2):  # The turns in which its keepalive sends the ping.
                        await asyncio.sleep(0)
                    time.sleep(2 * LIMIT_S)
                    await asyncio.sleep(LIMIT_S)
                await websocket.send(msgpack.packb({"actions": [0, 0], **dict(extra)}))

    async def start():
        limit_s = LIMIT_S if stalls else None
        return await serve(answer, "127.0.0.1", 0, process_request=admit, open_timeout=limit_s)

    server = loop.run_until_complete(start())
    thread = threading.Thread(target=loop.run_until_complete, args=[server.wait_closed()])
    thread.start()
    try:
        yield f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}", connections
    finally:
        loop.call_soon_threadsafe(server.close)
        thread.join()
        loop.close()


@pytest.mark.parametrize(("stalls_at", "extra"), [(1, {}), (3, {"server_timing": {}})])
def test_a_request_is_sent_again_when_the_servers_keepalive_drops_us(stalls_at, extra):
    with blocking(stalls_at, extra) as (url, connections):
        record = play_remotely(plane(), client("openpi", url))
    assert (record.status, len(connections)) == ("ok", 2)


def test_but_not_to_a_server_that_may_have_lost_the_episodes_memory():
    with blocking(stalls_at=3) as (url, _):
        record = play_remotely(plane(), client("openpi", url))
    assert record.status == "error"
    assert "keepalive" in record.reason


def test_handshakes_that_a_busy_server_drops_dont_count_as_its_death(monkeypatch):
    monkeypatch.setattr(client_module, "PAUSES_S", ())
    monkeypatch.setattr(client_module, "BUSY_S", LIMIT_S / 2)
    with blocking(stalled_handshakes=3) as (url, _):
        policy = client("openpi", url)
        assert policy.reach() == {}
        policy.close()
