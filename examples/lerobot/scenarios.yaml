# yaml-language-server: $schema=schemas/scenarios.json
scenario_sets:
  - id: covered-camera
    scene: pusht
    perturbations:
      - {type: occlude_image, target: pixels, args: {fraction: 0.5}}

  - id: late-actions
    scene: pusht
    perturbations:
      - {type: delay_action, args: {steps: {sweep: [1, 4]}}}
