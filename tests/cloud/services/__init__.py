"""The code that runs inside the OpenStack processes, in their own Python environment."""
