# yaml-language-server: $schema=schemas/config.json
# The last checkpoint, before and after training with the delay that breaks it:
#   $ python finetune.py
#   $ jostle run --configfile tuned.yaml
#   $ jostle compare results/latest
scenes:
  pole:
    backend: gymnasium
    tasks: [InvertedPendulum-v5]
    max_steps: 200
    success: {measure: return, at_least: 200}

policies:
  before: {sb3: runs/ppo/model_40000_steps.zip}  # Its episodes are reused from config.yaml's run.
  after: {sb3: runs/tuned/model.zip}

baseline: before
seeds: 20
sensitivity: {sets: []}
