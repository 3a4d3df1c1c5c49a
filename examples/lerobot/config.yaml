# yaml-language-server: $schema=schemas/config.json
# Two LeRobot policies push a T-shaped block. LeRobot needs Python 3.12, and an environment of its own:
#   $ python3.12 -m venv .envs/lerobot && .envs/lerobot/bin/pip install "lerobot[pusht,diffusion]"
#   $ .envs/lerobot/bin/python make_checkpoints.py
#   $ jostle run
# Those two checkpoints are untrained, so they show only that it all runs. Name your own instead.
scenes:
  pusht:
    backend: gymnasium
    tasks: ["gym_pusht:gym_pusht/PushT-v0"]
    options: {obs_type: pixels_agent_pos}
    max_steps: 60  # Remove this line for a trained policy: PushT's own limit is 300.
    measures: {coverage: {info: coverage, take: max, better: higher}}
    interpreter: .envs/lerobot/bin/python

policies:
  act: {lerobot: outputs/act, interpreter: .envs/lerobot/bin/python}
  diffusion: {lerobot: outputs/diffusion, interpreter: .envs/lerobot/bin/python}

baseline: act
seeds: 5
sensitivity: {sets: []}
