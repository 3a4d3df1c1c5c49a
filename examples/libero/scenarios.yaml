# yaml-language-server: $schema=schemas/scenarios.json
scenario_sets:
  - id: weak-grip
    scene: libero-spatial
    perturbations:
      - type: scale_actuator
        target: [gripper0_gripper_finger_joint1, gripper0_gripper_finger_joint2]
        args: {factor: {sweep: [0.3, 0.1, 0.05]}}

  - id: other-convention
    scene: libero-spatial
    perturbations:
      - type: substitute_observation
        target: states
        args: {kind: state, name: canonical}

  - id: turned-camera
    scene: libero-spatial
    perturbations:
      - type: camera_rotation
        target: agentview
        args: {degrees: {sweep: [2, 5, 10]}}
