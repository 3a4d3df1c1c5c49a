"""`harness_requests.py RAW.npz URL`: send raw observations as vla-eval's own benchmarks build them.

It prints the action that LIBERO's would carry out for the server's answer.
"""

import json
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import msgpack
import numpy as np
from vla_eval.benchmarks.libero.benchmark import LIBEROBenchmark
from vla_eval.benchmarks.robotwin.benchmark import RoboTwinBenchmark
from vla_eval.protocol.messages import unpack_message
from websockets.sync.client import connect

raw = dict(np.load(sys.argv[1]))
instruction = str(raw["instruction"])


def ask(kind, payload):
    def encode(array):
        parts = {"data": array.tobytes(), "dtype": array.dtype.str, "shape": array.shape}
        return {"__ndarray__": True, **parts}

    server.send(msgpack.packb({"type": kind, "payload": payload, "seq": 1}, default=encode))
    return unpack_message(server.recv()).payload


with connect(sys.argv[2], proxy=None) as server:
    libero = LIBEROBenchmark(**ask("hello", {})["observation_params"])
    controller = SimpleNamespace(ee_pos=np.zeros(3), ee_ori_mat=np.eye(3))
    libero._env = Mock(robots=[SimpleNamespace(controller=controller)])
    libero._env.step.return_value = raw, 0, False, {}
    libero._recorder = Mock()
    libero.step(ask("observation", libero.make_obs(raw, {"name": instruction})))
    print(json.dumps(libero._env.step.call_args.args[0]))

    cameras = {name[7:]: {"rgb": raw[name]} for name in raw if name.startswith("images.")}
    seen = {"observation": cameras, "joint_action": {"vector": raw["states"]}}
    ask("observation", RoboTwinBenchmark("task").make_obs(seen, {"instruction": instruction}))
