"""MuJoCo's physics and rendering, for every backend that has a MuJoCo model."""

from jostle.scenes.mujoco.gl import default_to_egl

# MuJoCo reads MUJOCO_GL when it is imported, which every other module here does.
default_to_egl()
