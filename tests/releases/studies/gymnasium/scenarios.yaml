scenario_sets:
  - {id: fog, scene: point, perturbations: [{type: fog}]}
  - {id: gaussian_blur, scene: point, perturbations: [{type: gaussian_blur}]}
  - {id: glass_blur, scene: point, perturbations: [{type: glass_blur}]}
  - {id: motion_blur, scene: point, perturbations: [{type: motion_blur}]}
  - {id: zoom_blur, scene: point, perturbations: [{type: zoom_blur}]}
  - {id: distract_instruction, scene: point, perturbations: [{type: distract_instruction}]}
  - {id: goal_instruction, scene: point, perturbations: [{type: goal_instruction}]}
  - {id: reword_instruction, scene: point, perturbations: [{type: reword_instruction}]}
  - {id: occlude_image, scene: point, perturbations: [{type: occlude_image, args: {fraction: 0.3}}]}
  - {id: delay_observation, scene: point, perturbations: [{type: delay_observation, target: [states, images.top], args: {steps: 2}}]}
  - {id: drop_observation, scene: point, perturbations: [{type: drop_observation, target: [states, images.top], args: {fill: {sweep: [zeros, missing, last]}}, probability: 0.6}]}
  - {id: observation_noise, scene: point, perturbations: [{type: observation_noise, target: [states, images.top], args: {std: 0.9}}]}
  - {id: offset_observation, scene: point, perturbations: [{type: offset_observation, target: states, args: {delta: [1, -2], scale: 0.05}}]}
  - {id: action_noise, scene: point, perturbations: [{type: action_noise, args: {std: 0.2}}]}
  - {id: delay_action, scene: point, perturbations: [{type: delay_action, args: {steps: 2}}]}
  - {id: drop_action, scene: point, perturbations: [{type: drop_action, probability: {sweep: [0.3, 0.6]}}]}
  - {id: apply_force, scene: yard, perturbations: [{type: apply_force, target: crate, args: {wrench: [0.5, 0, 0.1, 0, 0, 0.01]}}]}
  - {id: displace_body, scene: yard, perturbations: [{type: displace_body, target: crate, args: {delta: [0.01, 0.02, 0]}, until_step: 2}]}
  - {id: nudge_body, scene: yard, perturbations: [{type: nudge_body, target: crate, args: {distance: 0.02}, until_step: 2}]}
  - {id: push_body, scene: yard, perturbations: [{type: push_body, target: crate, args: {impulse: 0.02}}]}
  - {id: scale_actuator, scene: yard, perturbations: [{type: scale_actuator, target: brake, args: {factor: 0.01}, until_step: 2}]}
  - {id: scale_control, scene: yard, perturbations: [{type: scale_control, target: drive, args: {factor: 0.01}, until_step: 2}]}
  - {id: scale_damping, scene: yard, perturbations: [{type: scale_damping, target: rail, args: {factor: 5}, until_step: 2}]}
  - {id: scale_mass, scene: yard, perturbations: [{type: scale_mass, target: crate, args: {factor: 3}, until_step: 2}]}
  - id: scale_friction
    scene: yard
    perturbations:
      - {type: scale_friction, target: crate, args: {factor: 0.2}, until_step: 2}
      - {type: push_body, target: crate, args: {impulse: 0.03, direction: [1, 2, 0]}}
  - {id: discrete, scene: corridor, seeds: 3}
  - id: windows
    scene: point
    perturbations:
      - {type: offset_observation, target: states, args: {delta: [0.1]}, at_step: 1, until_step: 5}
      - {type: delay_observation, target: states, args: {steps: 1}, at_step: 2, for_steps: 4}
      - {type: fog, probability: 0.5}
      - {type: action_noise, args: {std: 0.1}, at_step: {sweep: [0, 3]}, probability: 0.5}
  - id: overlapping-windows
    scene: yard
    perturbations:
      - {type: scale_mass, target: cart, args: {factor: 0.5}, until_step: 2}
      - {type: scale_mass, target: cart, args: {factor: 0.6}, at_step: 1, for_steps: 2}
  - id: between-two-calls
    scene: point
    perturbations: [{type: drop_observation, target: states, at_step: 1, for_steps: 1}]
  - id: without-effect
    scene: point
    perturbations: [{type: observation_noise, target: images.top, args: {std: {sweep: [0, 1e-9]}}}]
  - id: draws
    scene: point
    seeds: 2
    perturbations:
      - {type: offset_observation, target: states, args: {delta: {uniform: [[0, -1], [1, 0]]}}}
      - {type: delay_action, args: {steps: {uniform: [0, 3]}}, at_step: {choice: [0, 1, 2]}}
      - {type: drop_action, probability: {uniform: [0.2, 0.8]}}
  - id: range
    scene: point
    perturbations:
      - {type: action_noise, args: {std: {sweep: {range: [0.01, 1], steps: 4, log: true}}}}
  - id: search
    scene: point
    seeds: 3
    perturbations: [{type: action_noise, args: {std: {search: [0.01, 5], episodes: 12}}}]
  - id: suite
    scene: point
    suite: robotwin-plus
    branches: [demo_vision_noise, demo_language_plus]
    seeds: 5
  - {id: grid, scene: point, params: {offset: {range: [0, 0.2], steps: 2}}}
  - id: random
    scene: point
    generator: random_sample
    generator_seed: 7
    params: {offset: {range: [0, 0.2], samples: 2, distribution: normal, std: 0.1}}
  - id: hypercube
    scene: point
    generator: latin_hypercube
    params: {offset: {range: [0, 0.2], samples: 2}}
