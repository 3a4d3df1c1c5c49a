# yaml-language-server: $schema=schemas/config.json
# An openpi policy on LIBERO-Spatial. Start its server, get LIBERO's assets once, and run with conda:
#   $ hf download lerobot/libero-assets --repo-type dataset --local-dir ~/.cache/libero/assets
#   $ jostle run --sdm conda
scenes:
  libero-spatial:
    backend: libero
    options: {suite: libero_spatial}
    state: robosuite
    cameras:
      agentview: {width: 256, height: 256}
      robot0_eye_in_hand: {width: 256, height: 256}
    conda: environment.yaml  # Or `interpreter`: the Python of an environment that has hf-libero.

policies:
  pi05: {openpi: "ws://localhost:8000", version: pi05-libero, preset: libero}

seeds: 5  # The first five starts of each task. Published figures use all 50.
