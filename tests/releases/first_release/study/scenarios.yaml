scenario_sets:
  - id: deadband
    scene: slider
    seeds: 7
    perturbations: [{type: "my_effects:Deadband", args: {width: {sweep: [0, 20]}}}]
  - id: payload
    scene: cart
    perturbations:
      - {type: "my_world_effects:AddPayload", target: cart, args: {kg: {search: [0.05, 4], episodes: 12}}}
  - id: drawn
    scene: short
    seeds: 52
    clean: false
    perturbations:
      - {type: scale_actuator, target: motor, args: {factor: {uniform: [0.2, 1]}}}
      - {type: "cart:Flicker", target: states, args: {size: [0.02, 0, 0], mirrored: {choice: [true, false]}}}
  - {id: wind, scene: cart, perturbations: [{type: "cart:Wind", when: halfway}]}
  - id: dim
    scene: slider
    generator: cart:goals
    generator_seed: 1
    params: {goal: {choices: [0]}}
    perturbations: [{type: "cart:Dim", probability: 0.5, at_step: 1, until_step: 9}]
  - {id: suite, scene: slider, suite: robotwin-plus, branches: [demo_language_plus], seeds: 2}
  - {id: killed, scene: short, seeds: 3}
