"""The exact search for column sets that determine a target.

Two rows with different labels give a conflict: the columns in which they differ. A set determines
the target if it hits every conflict. Conflicts are found only as candidate sets turn out to miss
them, by grouping the rows.
"""
