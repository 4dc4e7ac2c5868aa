"""The `fewest` command.

Its modules import the jobs only inside functions, so that `--help` and each command pay only
for what they use.
"""

from fewest.cli.app import main

__all__ = ["main"]
