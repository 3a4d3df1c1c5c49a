scenario_sets:
  - id: plus
    scene: tabletop
    suite: robotwin-plus
    seeds: 10  # The protocol has 50. Raising this keeps the episodes that have been run.
