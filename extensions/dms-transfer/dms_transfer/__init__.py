"""The client of the platform's transfer service."""
