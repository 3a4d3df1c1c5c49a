scenes:
  seen:
    backend: robotwin
    tasks: [raise_brick]
    max_steps: 2
    cameras: {head_camera: {width: 160, height: 120}, left_camera: {width: 160, height: 120}}
    options: {root: checkout, task_config: pictures}
  blind:
    backend: robotwin
    tasks: [raise_brick]
    max_steps: 4
    actuator_limits: {left_elbow: 50}
    options: {root: checkout}
policies:
  witness: {python: "witness:Witness", args: {size: 14, jitter: 0.1, gain: 1}}
seeds: 1
