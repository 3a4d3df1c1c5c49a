# yaml-language-server: $schema=schemas/config.json
# Two policies lift a cube in robosuite. scenarios.yaml says what is done to them.
scenes:
  lift:
    backend: robosuite
    tasks: [Lift]
    max_steps: 80
    cameras: {agentview: {width: 128, height: 128}}

policies:
  state: {python: "jostle.policies.lift:StatePolicy"}    # is told where the cube is
  camera: {python: "jostle.policies.lift:CameraPolicy"}  # finds the cube in the picture

baseline: state
seeds: 20
