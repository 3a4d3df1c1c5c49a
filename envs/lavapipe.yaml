# Vulkan on a CPU, for SAPIEN's pictures. `make vulkan` installs it where Jostle looks.
channels:
  - conda-forge
dependencies:
  - mesa-lavapipe=26.2.3
