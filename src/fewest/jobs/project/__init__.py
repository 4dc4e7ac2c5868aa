"""The projection job: `run` reads the `inputs`, fits the directions, and names the `result`."""
