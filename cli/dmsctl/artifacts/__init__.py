"""Software that does not come from apt: resolved into lock files, and built into releases."""
