scenario_sets:
  - {id: scale_actuator, scene: spatial, perturbations: [{type: scale_actuator, target: gripper0_gripper_finger_joint1, args: {factor: 0.01}}]}
  - {id: nudge_body, scene: spatial, perturbations: [{type: nudge_body, target: akita_black_bowl_1_main, args: {distance: 0.02}}]}
  - {id: camera_rotation, scene: spatial, perturbations: [{type: camera_rotation}]}
  - {id: pinned-start, scene: spatial, params: {init_state_index: {value: 7}}}
