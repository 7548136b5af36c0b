"""The openstack provider: list once, compare, then act in parallel."""
