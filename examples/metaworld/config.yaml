# yaml-language-server: $schema=schemas/config.json
# Two of Meta-World's own scripted experts carry a puck. Meta-World needs an environment of its own:
#   $ python3 -m venv .envs/metaworld && .envs/metaworld/bin/pip install metaworld==3.1.2
#   $ jostle run
# With conda, `jostle run --sdm conda` does both, from environment.yaml.
scenes:
  pick-place:
    backend: gymnasium
    tasks: ["metaworld:Meta-World/goal_observable"]
    options: {env_name: pick-place-v3}
    seed_option: seed  # It ignores reset(seed=...): only its constructor's seed fixes the start.
    max_steps: 150
    interpreter: .envs/metaworld/bin/python
    conda: environment.yaml

policies:
  direct: {python: "expert:Expert", args: {task: pick-place-v3}}
  over-a-wall: {python: "expert:Expert", args: {task: pick-place-wall-v3}}

baseline: direct
seeds: 20
