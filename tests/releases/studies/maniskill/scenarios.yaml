scenario_sets:
  - {id: nudge_body, scene: cube, perturbations: [{type: nudge_body, target: cube, args: {distance: 0.02}, at_step: 1}]}
  - {id: scale_actuator, scene: cube, perturbations: [{type: scale_actuator, target: panda_joint2, args: {factor: 0.01}}]}
