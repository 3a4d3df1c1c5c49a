scenario_sets:
  - {id: apply_force, scene: blind, perturbations: [{type: apply_force, target: block, args: {wrench: [0.5, 0, 0.1, 0, 0, 0.01]}}]}
  - {id: displace_body, scene: blind, perturbations: [{type: displace_body, target: block, args: {delta: [0.01, 0.02, 0]}, until_step: 2}]}
  - {id: nudge_body, scene: blind, perturbations: [{type: nudge_body, target: block, args: {distance: 0.02}, until_step: 2}]}
  - {id: push_body, scene: blind, perturbations: [{type: push_body, target: block, args: {impulse: 0.02}}]}
  - {id: scale_actuator, scene: blind, perturbations: [{type: scale_actuator, target: left_elbow, args: {factor: 0.01}, until_step: 2}]}
  - {id: scale_control, scene: blind, perturbations: [{type: scale_control, target: left_shoulder, args: {factor: 0.01}, until_step: 2}]}
  - {id: scale_damping, scene: blind, perturbations: [{type: scale_damping, target: right_elbow, args: {factor: 5}, until_step: 2}]}
  - {id: scale_mass, scene: blind, perturbations: [{type: scale_mass, target: block, args: {factor: 3}, until_step: 2}]}
  - id: scale_friction
    scene: blind
    perturbations:
      - {type: scale_friction, target: block, args: {factor: 0.2}, until_step: 2}
      - {type: push_body, target: block, args: {impulse: 0.03, direction: [1, 2, 0]}}
  - {id: other-camera, scene: seen, perturbations: [{type: substitute_observation, target: images.head_camera, args: {kind: camera, name: left_camera}}]}
  - {id: params, scene: blind, params: {block_x: {value: 0.2}, block_yaw: {value: 0.3}}}
  - {id: tasks, scene: tabletop}
  - id: events
    scene: tabletop
    tasks: [pick_object]
    perturbations:
      - {type: action_noise, args: {std: 0.01}, when: grasped, for_steps: 3}
      - {type: scale_actuator, target: [left_finger_joint1, right_finger_joint1], args: {factor: 0}, when: lifted}
