scenario_sets:
  - {id: apply_force, scene: blind, perturbations: [{type: apply_force, target: brick, args: {wrench: [0.5, 0, 0.1, 0, 0, 0.01]}}]}
  - {id: displace_body, scene: blind, perturbations: [{type: displace_body, target: brick, args: {delta: [0.01, 0.02, 0]}, until_step: 2}]}
  - {id: nudge_body, scene: blind, perturbations: [{type: nudge_body, target: brick, args: {distance: 0.02}, until_step: 2}]}
  - {id: push_body, scene: blind, perturbations: [{type: push_body, target: brick, args: {impulse: 0.02}}]}
  - {id: scale_actuator, scene: blind, perturbations: [{type: scale_actuator, target: left_elbow, args: {factor: 0.01}, until_step: 2}]}
  - {id: scale_control, scene: blind, perturbations: [{type: scale_control, target: left_shoulder, args: {factor: 0.01}, until_step: 2}]}
  - {id: scale_damping, scene: blind, perturbations: [{type: scale_damping, target: right_elbow, args: {factor: 5}, until_step: 2}]}
  - {id: scale_mass, scene: blind, perturbations: [{type: scale_mass, target: brick, args: {factor: 3}, until_step: 2}]}
  - id: scale_friction
    scene: blind
    perturbations:
      - {type: scale_friction, target: brick, args: {factor: 0.2}, until_step: 2}
      - {type: push_body, target: brick, args: {impulse: 0.03, direction: [1, 2, 0]}}
  - {id: reword_instruction, scene: blind, perturbations: [{type: reword_instruction}]}
  - {id: distract_instruction, scene: blind, perturbations: [{type: distract_instruction}]}
  - {id: seeds, scene: blind, seeds: 2}
  - id: suite
    scene: seen
    suite: robotwin-plus
    branches: [demo_light, demo_camera, demo_background_plus, demo_robot_state, demo_objects_plus]
    seeds: 1
