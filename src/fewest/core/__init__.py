"""What every method shares: compilation, bitsets, the run, the cluster and errors."""
