# yaml-language-server: $schema=schemas/scenarios.json
scenario_sets:
  # The fingers' actuators have no names, so they go by their index.
  - id: weak-grip
    scene: pick-place
    perturbations:
      - type: scale_control
        target: [0, 1]
        args: {factor: {sweep: [0.5, 0.2, 0.15, 0.1]}}

  - id: late-actions
    scene: pick-place
    perturbations:
      - type: delay_action
        args: {steps: {sweep: [1, 2, 4, 6]}}

  - id: noisy-state
    scene: pick-place
    perturbations:
      - type: observation_noise
        target: states
        args: {std: {sweep: [0.003, 0.01, 0.02]}}
