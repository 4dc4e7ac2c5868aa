"""The projection job: `run` fits the directions, and `result` names them."""
