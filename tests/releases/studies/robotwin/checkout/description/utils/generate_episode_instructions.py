
import random

def generate_episode_descriptions(task, episodes, most):
    verbs = random.choices(["Raise", "Lift", "Hoist", "Take"], k=most)
    return [{"seen": [f"{verb} the brick with the {episodes[0]['{a}']} arm" for verb in verbs]}]
