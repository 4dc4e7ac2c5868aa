"""The selection job: `run` takes `rows` and `columns` through the `stages` to a named `result`."""
