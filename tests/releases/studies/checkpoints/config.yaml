scenes:
  point: {backend: gymnasium, tasks: ["worlds:Point-v0"], max_steps: 8}
policies:
  onnx: {onnx: leaky_sum.onnx}  # h_out = h_in / 2 + obs, and action = -h_out / 4
seeds: 2
