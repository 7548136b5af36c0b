"""Balances the DataNodes, with progress."""

from ansible_collections.dms.platform.plugins.plugin_utils.following import Following


class ActionModule(Following):
    pass
