"""From the pool down to the choice: the best set of each size, and what a column may cost."""
