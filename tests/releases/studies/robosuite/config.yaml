scenarios: [scenarios.yaml, suite.yaml]
scenes:
  seen:
    backend: robosuite
    tasks: [Lift]
    max_steps: 2
    cameras: {agentview: {width: 64, height: 48}}
  blind: {backend: robosuite, tasks: [Lift], max_steps: 4, actuator_limits: {robot0_torq_j2: 80}}
  own-step:
    backend: robosuite
    tasks: [Stack]
    max_steps: 2
    state: robosuite
    cameras: {robot0_eye_in_hand: {width: 32, height: 32}}
    options: {fast_controller: false, fast_rendering: true, hard_reset: true}
  lift:
    backend: robosuite
    tasks: [Lift]
    max_steps: 60
    cameras: {agentview: {width: 128, height: 128}}
  yard:
    backend: gymnasium
    tasks: ["worlds:Yard-v0"]
    max_steps: 2
    cameras: {front: {width: 32, height: 24}, free: {width: 32, height: 24}}
policies:
  witness: {python: "witness:Witness", args: {size: 7, jitter: 1}, scenes: [seen, blind, own-step]}
  state: {python: "jostle.policies.lift:StatePolicy", scenes: [lift]}
  camera: {python: "jostle.policies.lift:CameraPolicy", scenes: [lift]}
  strong: {python: "witness:Witness", args: {size: 2, jitter: 10}, scenes: [yard]}
baseline: state
seeds: 1
