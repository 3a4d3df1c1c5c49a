"""`jostle run` against one synchronous client, on a server that takes 100 ms for each answer.

    .venv/bin/python scripts/benchmark_server.py [--episodes 400] [--cores 2]

The server answers its clients side by side, as one that batches does. The scene is trivial, so
this measures the overlap of waits. It is the one benchmark that goes by the clock.
"""

import argparse
import json
import runpy
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
from websockets.sync.client import connect
from websockets.sync.server import serve

from jostle.policies.servers.codec import pack_openpi, unpack

ANSWER_S = 0.1
STEPS = 20
BASELINE_EPISODES = 10
SCENE = """
import gymnasium
import numpy as np

class Drift(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Box(-9, 9, (2,), np.float64)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.position = self.np_random.uniform(-1, 1, 2)
        return self.position, {}

    def step(self, action):
        self.position = self.position + 0.01 * action
        return self.position, 0.0, False, False, {"is_success": False}

gymnasium.register("Drift-v0", Drift)
"""
answered_at = []


def answer(websocket):
    websocket.send(pack_openpi({}))
    for frame in websocket:
        time.sleep(ANSWER_S)
        websocket.send(pack_openpi({"actions": -unpack(frame)["states"]}))
        answered_at.append(time.monotonic())


def synchronous_client(url, folder):
    """Episodes a second."""
    env = runpy.run_path(folder / "drift.py")["Drift"]()
    with connect(url, compression=None, proxy=None) as websocket:
        websocket.recv()
        began = time.monotonic()
        for seed in range(BASELINE_EPISODES):
            states = env.reset(seed=seed)[0]
            for _ in range(STEPS):
                websocket.send(pack_openpi({"states": states}))
                states = env.step(np.array(unpack(websocket.recv())["actions"]))[0]
        return BASELINE_EPISODES / (time.monotonic() - began)


def jostle_run(url, folder, episodes, cores):
    """Episodes a second: over the whole run, and from the first answer to the last."""
    config = {
        "scenes": {"s": {"backend": "gymnasium", "tasks": ["drift:Drift-v0"], "max_steps": STEPS}},
        "policies": {"remote": {"openpi": url, "version": "1"}},
        "seeds": episodes,
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    (folder / "scenarios.yaml").write_text("scenario_sets: [{id: plain, scene: s}]")
    answered_at.clear()
    began = time.monotonic()
    command = [sys.executable, "-m", "jostle", "run", "--cores", str(cores)]
    subprocess.run(command, cwd=folder, check=True, stdout=sys.stderr)
    assert len(answered_at) == episodes * STEPS
    return episodes / (time.monotonic() - began), episodes / (answered_at[-1] - answered_at[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=400)
    parser.add_argument("--cores", type=int, default=2)
    arguments = parser.parse_args()
    with serve(answer, "127.0.0.1", 0) as server, tempfile.TemporaryDirectory() as name:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url, folder = f"ws://127.0.0.1:{server.socket.getsockname()[1]}", Path(name)
        (folder / "drift.py").write_text(SCENE)
        baseline = synchronous_client(url, folder)
        whole, simulating = jostle_run(url, folder, arguments.episodes, arguments.cores)
    print(f"one synchronous client: {baseline:.2f} episodes a second")
    print(f"jostle run, start-up and report included: {whole:.2f} ({whole / baseline:.1f} ×)")
    print(f"jostle run, while it simulates: {simulating:.2f} ({simulating / baseline:.1f} ×)")


if __name__ == "__main__":
    main()
