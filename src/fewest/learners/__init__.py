"""The learners of Davies and Russell's paper: ID3, and its two tractable cases."""
