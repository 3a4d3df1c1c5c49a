# The `libero` backend, for `--sdm conda`. Its assets come apart: see docs/libero.md.
channels:
  - conda-forge
dependencies:
  - python=3.10
  - numpy=1.26.4
  # LIBERO requires torch, and simulates without it. pip would fetch gigabytes of CUDA.
  - pytorch-cpu
  - pip
  - pip:
      - hf-libero==0.1.6
      - msgpack>=1.0
      # 3.3.3 darkens the pictures.
      - mujoco==3.3.2
      - numpy==1.26.4
      - opencv-python==4.11.0.86
      - robosuite==1.4.0
      - websockets>=15
