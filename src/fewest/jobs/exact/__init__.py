"""The exact job: `setup` poses the problem, `run` solves it, and `result` names the answer."""
