# yaml-language-server: $schema=schemas/config.json
# Two controllers balance Gymnasium's cart-pole. It needs no simulator beyond the light install.
scenes:
  cartpole:
    backend: gymnasium
    tasks: ["cartpole:Balance-v0"]
    max_steps: 200
    success_at: end  # The pole must still be up on the last step.

policies:
  damped: {python: "cartpole:Controller", args: {damping: 0.5}}
  twitchy: {python: "cartpole:Controller", args: {damping: 0.05}}

baseline: damped
seeds: 20
