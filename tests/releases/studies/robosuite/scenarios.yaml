scenario_sets:
  - {id: apply_force, scene: blind, perturbations: [{type: apply_force, target: cube_main, args: {wrench: [0.5, 0, 0.1, 0, 0, 0.01]}}]}
  - {id: displace_body, scene: blind, perturbations: [{type: displace_body, target: cube_main, args: {delta: [0.01, 0.02, 0]}, until_step: 2}]}
  - {id: nudge_body, scene: blind, perturbations: [{type: nudge_body, target: cube_main, args: {distance: 0.02}, until_step: 2}]}
  - {id: push_body, scene: blind, perturbations: [{type: push_body, target: cube_main, args: {impulse: 0.02}}]}
  - {id: scale_actuator, scene: blind, perturbations: [{type: scale_actuator, target: robot0_torq_j2, args: {factor: 0.01}, until_step: 2}]}
  - {id: scale_control, scene: blind, perturbations: [{type: scale_control, target: robot0_torq_j1, args: {factor: 0.01}, until_step: 2}]}
  - {id: scale_damping, scene: blind, perturbations: [{type: scale_damping, target: robot0_joint2, args: {factor: 5}, until_step: 2}]}
  - {id: scale_mass, scene: blind, perturbations: [{type: scale_mass, target: cube_main, args: {factor: 3}, until_step: 2}]}
  - id: scale_friction
    scene: blind
    perturbations:
      - {type: scale_friction, target: cube_main, args: {factor: 0.2}, until_step: 2}
      - {type: push_body, target: cube_main, args: {impulse: 0.03, direction: [1, 2, 0]}}
  - {id: other-convention, scene: blind, seeds: 4, perturbations: [{type: substitute_observation, target: states, args: {kind: state, name: robosuite}}]}
  - {id: other-camera, scene: seen, perturbations: [{type: substitute_observation, target: images.agentview, args: {kind: camera, name: frontview}}]}
  - {id: yard-camera, scene: yard, perturbations: [{type: camera_orbit}]}
  - {id: yard-theme, scene: yard, perturbations: [{type: scene_theme}]}
  - {id: yard-light, scene: yard, perturbations: [{type: light_color}]}
  - {id: params, scene: blind, params: {cube_x: {value: 0.05}, cube_yaw: {choices: [0.3]}}}
  - {id: own-step, scene: own-step}
  - id: events
    scene: lift
    perturbations:
      - {type: action_noise, args: {std: 0.05}, when: grasped, for_steps: 3}
      - {type: push_body, target: cube_main, args: {impulse: 0.2}, when: lifted}
