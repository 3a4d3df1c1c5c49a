# yaml-language-server: $schema=schemas/scenarios.json
scenario_sets:
  - id: noisy-cube
    scene: lift
    perturbations:
      - type: observation_noise
        target: cube_pos
        args: {std: {sweep: [0.005, 0.01, 0.02]}}

  - id: late-actions
    scene: lift
    perturbations:
      - type: delay_action
        args: {steps: {sweep: [1, 2, 4]}}

  # Further from the middle of the table than in any demonstration.
  - id: moved-cube
    scene: lift
    perturbations:
      - type: nudge_body
        target: cube_main
        args: {distance: {sweep: [0.05, 0.1, 0.15]}}
