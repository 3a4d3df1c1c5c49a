# yaml-language-server: $schema=schemas/config.json
# Two checkpoints of one small network lift a cube in robosuite. `python train.py` trains them anew,
# and since they are in `files`, the next run notices any change.
scenes:
  lift:
    backend: robosuite
    tasks: [Lift]
    max_steps: 70

policies:
  early: {python: "network:Policy", args: {weights: early.npz}, files: [early.npz]}
  late: {python: "network:Policy", args: {weights: late.npz}, files: [late.npz]}

baseline: early
seeds: 20
