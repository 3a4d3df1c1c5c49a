# Meta-World, for the `gymnasium` backend and `--sdm conda`.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - gymnasium==1.4.0
      - metaworld==3.1.2
      - msgpack>=1.0
      - mujoco==3.3.0
      - numpy==1.26.4
      - opencv-python-headless==4.11.0.86
      - websockets>=15
