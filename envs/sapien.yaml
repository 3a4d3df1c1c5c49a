# The `sapien` backend and its renderer for CPUs, for `--sdm conda`.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - mesa-lavapipe=26.2.3
  - pip
  - pip:
      - msgpack>=1.0
      - numpy==1.26.4
      - opencv-python==4.11.0.86
      - sapien==3.0.3
      - websockets>=15
