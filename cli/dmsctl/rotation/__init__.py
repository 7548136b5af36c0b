"""Replacing the platform's secrets while it serves."""
