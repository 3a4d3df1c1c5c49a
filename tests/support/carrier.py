"""A scripted pick-and-place policy for a Panda under robosuite's default controller."""

import numpy as np

OPEN, CLOSE = -1.0, 1.0
GAIN, TOLERANCE, PATIENCE = 20.0, 0.008, 35


class Carrier:
    """Takes the object of the field `item` to `place`, once, and never checks that it has it.

    `place` is a field or a position. `grasp` is the hand's offset from the object, and `release`
    from the place. `stop_after` names the last motion that it makes.
    """

    def __init__(self, item, place, grasp=(0, 0, 0), release=(0, 0, 0.05), stop_after="leave"):
        self.item, self.place, self.stop_after = item, place, stop_after
        self.grasp, self.release = np.array(grasp, float), np.array(release, float)

    def reset(self, seed):
        self.actions = self.play()

    def act(self, observation):
        self.observation = observation
        return next(self.actions)

    def play(self):
        place = self.observation[self.place] if isinstance(self.place, str) else self.place
        item, place = self.observation[self.item] + self.grasp, place + self.release
        height = max(item[2], place[2]) + 0.12
        over_item, over_place = ([*each[:2], height] for each in (item, place))
        motions = {
            "approach": (over_item, OPEN, 0),
            "descend": (item, OPEN, 0),
            "squeeze": (item, CLOSE, 10),
            "lift": (over_item, CLOSE, 0),
            "carry": (over_place, CLOSE, 0),
            "lower": (place, CLOSE, 0),
            "let go": (place, OPEN, 8),
            "leave": (over_place, OPEN, 0),
        }
        for name, (goal, gripper, least_steps) in motions.items():
            for step in range(PATIENCE):
                offset = goal - self.observation["states"][:3]
                if step >= least_steps and np.linalg.norm(offset) < TOLERANCE:
                    break
                yield [*np.clip(GAIN * offset, -1, 1), 0, 0, 0, gripper]
            if name == self.stop_after:
                break
        while True:
            yield [0, 0, 0, 0, 0, 0, gripper]
