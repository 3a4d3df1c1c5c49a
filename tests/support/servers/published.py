"""Serves a plain policy class with the protocols' own packages, in an environment that has them.

python published.py openpi|vla_eval|vla_eval_buffered FILE.py:Class PORT
"""

import asyncio
import logging
import runpy
import sys
import traceback

from openpi_client import msgpack_numpy
from vla_eval.model_servers.base import ModelServer
from vla_eval.model_servers.predict import PredictModelServer
from vla_eval.model_servers.serve import serve as serve_vla_eval
from websockets.asyncio.server import serve

protocol, reference, port = sys.argv[1:]
file, name = reference.rsplit(":", 1)
policy_class = runpy.run_path(file)[name]
logging.getLogger("websockets").setLevel(logging.CRITICAL)


def flat(observation):
    return observation | {f"images.{name}": item for name, item in observation["images"].items()}


class Exact(ModelServer):
    """PredictModelServer would round the actions to float32."""

    policies = {}

    async def on_episode_start(self, config, ctx):
        self.policies[ctx.session_id] = policy = policy_class()
        policy.reset(config["task"]["seed"])

    async def on_observation(self, obs, ctx):
        await ctx.send_action({"actions": self.policies[ctx.session_id].act(flat(obs))})

    async def on_episode_end(self, result, ctx):
        del self.policies[ctx.session_id]


class Buffered(PredictModelServer):
    def predict(self, obs, ctx):
        return {"actions": policy_class().act(flat(obs))}

    def get_observation_params(self):
        return {"send_state": True}


async def answer_as_openpi(websocket):
    """openpi publishes its codec, and not its server. Like that, this blocks while it infers."""
    policy = policy_class()
    policy.reset(0)
    await websocket.send(msgpack_numpy.packb({"name": name}))
    async for frame in websocket:
        try:
            actions = policy.act(msgpack_numpy.unpackb(frame))
        except Exception:
            await websocket.send(traceback.format_exc())
            return
        await websocket.send(msgpack_numpy.packb({"actions": actions, "server_timing": {}}))


async def serve_openpi():
    async with serve(answer_as_openpi, "127.0.0.1", int(port), max_size=None) as server:
        await server.serve_forever()


if protocol == "openpi":
    asyncio.run(serve_openpi())
else:
    model = Exact() if protocol == "vla_eval" else Buffered(chunk_size=4)
    serve_vla_eval(model, "127.0.0.1", int(port))
