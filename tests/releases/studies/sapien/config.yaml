scenarios: [scenarios.yaml, suite.yaml]
scenes:
  seen:
    backend: sapien
    tasks: [pick_object]
    max_steps: 2
    cameras: {head_camera: {width: 64, height: 48}, left_camera: {width: 32, height: 24}}
  blind: {backend: sapien, tasks: [place_block], max_steps: 4}
  tabletop:
    backend: sapien
    cameras:
      head_camera: {width: 320, height: 240}
      left_camera: {width: 320, height: 240}
      right_camera: {width: 320, height: 240}
policies:
  witness:
    python: witness:Witness
    args: {size: 14, jitter: 0.1, gain: 1}
    scenes: [seen, blind]
  expert: {python: "jostle.policies.tabletop:Expert", scenes: [tabletop]}
  camera: {python: "jostle.policies.tabletop:CameraPolicy", scenes: [tabletop]}
baseline: expert
seeds: 1
