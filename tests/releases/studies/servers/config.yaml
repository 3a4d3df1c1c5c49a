scenes:
  point:
    backend: gymnasium
    tasks: ["worlds:Point-v0"]
    max_steps: 8
    cameras: {top: {width: 32, height: 24}}
  lift:
    backend: robosuite
    tasks: [Lift]
    max_steps: 6
    state: robosuite
    cameras: {agentview: {width: 256, height: 256}, robot0_eye_in_hand: {width: 256, height: 256}}
    options: {fast_rendering: true}
policies:
  openpi:
    openpi: ws://127.0.0.1:{port}
    serve: python server.py openpi {port} 2
    version: one
    scenes: [point]
    workers: 1
  vla-eval: &vla-eval
    vla_eval: ws://127.0.0.1:{port}
    serve: python server.py vla_eval {port} 2
    version: one
    scenes: [point]
    workers: 1
  mapped:
    <<: *vla-eval
    replan: 2
    inputs:
      images:
        padded: {from: images.top, flip: both, size: 20, channels_first: true}
        stretched: {from: images.top, flip: vertical, size: {width: 40, height: 16}, stretch: true}
      joined: [states, states]
      picked: {from: states, indices: [1], dtype: float32}
      suite: {value: plane}
  preset:
    openpi: ws://127.0.0.1:{port}
    serve: python server.py openpi {port} 7
    version: one
    preset: libero
    scenes: [lift]
    workers: 1
baseline: openpi
seeds: 1
