# yaml-language-server: $schema=schemas/config.json
# Ten checkpoints of one Stable-Baselines3 run balance a pole. Train them, and compare them:
#   $ pip install stable-baselines3
#   $ python train.py
#   $ jostle run
# Then go on with tuned.yaml, which mends the weakness that this finds.
scenes:
  pole:
    backend: gymnasium
    tasks: [InvertedPendulum-v5]
    max_steps: 200
    success: {measure: return, at_least: 200}  # It gets 1 for each step on which the pole stands.

policies:
  # A policy for each match. Each one's VecNormalize statistics are found beside it.
  run: {sb3: "runs/ppo/model_{checkpoint}_steps.zip"}

seeds: 20
sensitivity: {sets: []}
