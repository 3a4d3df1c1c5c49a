scenes:
  cube: {backend: maniskill, tasks: [PickCube-v1], max_steps: 4}
policies:
  witness: {python: "witness:Witness", args: {size: 8, jitter: 1}}
seeds: 1
recheck: false
