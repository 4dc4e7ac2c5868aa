"""What the engines share: bitsets, deadlines, progress, splits, the executor and errors."""
