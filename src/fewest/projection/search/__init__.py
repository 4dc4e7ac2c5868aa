"""The search for directions, and for their number, judged on held-out rows."""
