"""A real OpenStack control plane on this machine, with lab guests as servers. See docs/test-cloud.md."""
