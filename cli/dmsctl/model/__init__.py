"""The environment file: reading it, checking it, and expanding its hosts."""
