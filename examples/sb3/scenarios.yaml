# yaml-language-server: $schema=schemas/scenarios.json
scenario_sets:
  - id: late-actions
    scene: pole
    perturbations:
      - type: delay_action
        args: {steps: {sweep: [1, 2, 3, 4]}}

  - id: noisy-sensors
    scene: pole
    perturbations:
      - type: observation_noise
        target: states
        args: {std: {sweep: [0.02, 0.04, 0.08, 0.16]}}
