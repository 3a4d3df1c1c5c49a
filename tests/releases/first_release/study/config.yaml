scenes:
  slider:
    backend: slider:Slider
    tasks: [slide]
    max_steps: 12
    options: {speed: 0.1}
    cameras: {front: {width: 64, height: 32}}
    instructions: wordings.yaml
  cart: {backend: "cart:Cart", tasks: [park]}
  short: {backend: "cart:Cart", tasks: [park], max_steps: 10}
policies:
  current: {python: "seek:Seek", args: {weights: gain.txt, horizon: 1}, files: [gain.txt]}
  candidate:
    python: seek:Seek
    args: {weights: gain.txt, horizon: 8}
    files: [gain.txt]
    replan: 2
    scenes: [slider, cart]
baseline: current
seeds: 2
compare: {margin: 0.1}
sensitivity: {estimator: ratio, sets: [drawn]}
