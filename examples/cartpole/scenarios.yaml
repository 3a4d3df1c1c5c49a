# yaml-language-server: $schema=schemas/scenarios.json
scenario_sets:
  - id: late-state
    scene: cartpole
    perturbations:
      - type: delay_observation
        target: states
        args: {steps: {sweep: [1, 2, 3, 5]}}

  # Each episode draws its own noise and delay, for the sensitivity analysis.
  - id: poor-sensor
    scene: cartpole
    seeds: 150
    perturbations:
      - type: observation_noise
        target: states
        args: {std: {uniform: [0, 0.3]}}
      - type: delay_observation
        target: states
        args: {steps: {choice: [0, 1]}}
