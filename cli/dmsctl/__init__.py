"""Builds and runs a research data platform from one file."""
