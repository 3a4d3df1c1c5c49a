"""What a step costs, for the benchmarks that compare it with MuJoCo's own work."""

import time
from contextlib import contextmanager

SUBSTEPS = 25


@contextmanager
def timing(seconds, *names):
    """Add the block's CPU time to each of the names in the Counter `seconds`."""
    started = time.process_time()
    yield
    seconds.update(dict.fromkeys(names, time.process_time() - started))


class BarePhysics:
    """Times bare `mj_step` calls from the states that a scene goes through, contacts and all."""

    def __init__(self, simulation, seconds):
        import mujoco

        self._model, self._data, self._seconds = simulation.model, simulation.data, seconds
        self._bare, self._step = mujoco.MjData(self._model), mujoco.mj_step

    @contextmanager
    def beside(self):
        """Wrap one step of the scene. Its bare counterpart is added to `seconds["physics"]`."""
        model, data, bare = self._model, self._data, self._bare
        bare.qpos, bare.qvel, bare.qacc_warmstart = data.qpos, data.qvel, data.qacc_warmstart
        yield
        bare.ctrl = data.ctrl
        # The baseline has the model as robosuite builds it.
        ours, model.vis.global_.bvactive = model.vis.global_.bvactive, True
        with timing(self._seconds, "physics"):
            for _ in range(SUBSTEPS):
                self._step(model, bare)
        model.vis.global_.bvactive = ours
