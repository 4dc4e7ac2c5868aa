"""A result as terminal text or a page, from the `Outline` that it provides."""
