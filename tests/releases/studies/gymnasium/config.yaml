scenes:
  point:
    backend: gymnasium
    tasks: ["worlds:Point-v0"]
    max_steps: 10
    cameras: {top: {width: 32, height: 24}}
    instructions: wordings.yaml
  yard: {backend: gymnasium, tasks: ["worlds:Yard-v0"], max_steps: 4}
  corridor:
    backend: gymnasium
    tasks: ["worlds:Corridor-v0"]
    max_steps: 4
    seed_option: layout
    success: near
    success_at: end
policies:
  each-step: {python: "witness:Witness", args: {size: 2, jitter: 0.3, gain: -2}, scenes: [point]}
  chunked:
    python: witness:Witness
    args: {size: 2, jitter: 0.3, gain: -2, chunk: 4}
    replan: 3
    files: [wordings.yaml]
    scenes: [point]
  strong: {python: "witness:Witness", args: {size: 2, jitter: 10}, scenes: [yard]}
  discrete: {python: "witness:Witness", args: {size: 1, jitter: 1}, scenes: [corridor]}
baseline: each-step
seeds: 1
