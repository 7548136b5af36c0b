"""Side-by-side measurements on a lab of their own. docs/benchmarks.md has the method."""
