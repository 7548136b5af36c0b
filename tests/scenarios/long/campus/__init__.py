"""One platform for all of these. Each module leaves it healthy."""
