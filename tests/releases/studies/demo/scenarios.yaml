# yaml-language-server: $schema=schemas/scenarios.json
# `jostle effects` lists the types, and `jostle probe` the targets.
scenario_sets:
  - id: weak-grip
    scene: lift
    perturbations:
      - type: scale_actuator
        target: &fingers
          - gripper0_right_gripper_finger_joint1
          - gripper0_right_gripper_finger_joint2
        args: {factor: {sweep: [0.3, 0.12, 0.08, 0.05, 0.02]}}

  - id: dropped-state
    scene: lift
    perturbations:
      - type: drop_observation
        target: states
        args: {fill: zeros}
        probability: {sweep: [0.1, 0.3, 0.45, 0.7]}

  # The gripper loses power, and recovers.
  - id: brownout
    scene: lift
    perturbations:
      - type: scale_actuator
        target: *fingers
        args: {factor: 0.03}
        at_step: 10
        until_step: 60

  # Each episode draws its own values, and the report says which of them drive success.
  - id: mixed
    scene: lift
    seeds: 60
    clean: false
    perturbations:
      - type: offset_observation
        target: states
        args: {delta: [1, 0, 0, 0, 0, 0, 0, 0], scale: {uniform: [0, 0.04]}}
      - type: delay_action
        args: {steps: {uniform: [0, 3]}}
      - type: scale_mass
        target: cube_main
        args: {factor: {uniform: [0.5, 5]}}
