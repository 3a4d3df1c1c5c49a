scenes:
  spatial:
    backend: libero
    options: {suite: libero_spatial}
    tasks: [0]
    max_steps: 3
    state: robosuite
    cameras: {agentview: {width: 64, height: 64}}
    interpreter: libero-env/bin/python
policies:
  witness: {python: "witness:Witness", args: {size: 7, jitter: 1}}
seeds: 1
