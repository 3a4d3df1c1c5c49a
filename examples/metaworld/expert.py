"""Meta-World's scripted expert for a task, as a policy."""

from metaworld.policies import ENV_POLICY_MAP


class Expert:
    def __init__(self, task):
        self.script = ENV_POLICY_MAP[task]()

    def act(self, observation):
        return self.script.get_action(observation["states"])
