# The `robosuite` backend at the versions of requirements.lock, for `--sdm conda`.
channels:
  - conda-forge
dependencies:
  - python=3.11
  # robosuite needs it for keyboards, and pip would compile it.
  - evdev
  - pip
  - pip:
      - msgpack>=1.0
      - mujoco==3.9.0
      - numpy==1.26.4
      - opencv-python==4.11.0.86
      - robosuite==1.5.2
      - websockets>=15
