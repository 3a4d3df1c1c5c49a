scenario_sets:
  - {id: drop_observation, scene: point, perturbations: [{type: drop_observation, target: images.top, args: {fill: missing}}]}
  - {id: preset, scene: lift}
