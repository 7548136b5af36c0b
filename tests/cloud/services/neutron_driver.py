"""Neutron's mechanism driver. A port can always be bound, since the supervisor wires them all."""

from neutron_lib.plugins.ml2 import api


class BindEveryPort(api.MechanismDriver):
    connectivity = "l2"

    def initialize(self):
        pass

    def bind_port(self, context):
        # Nova accepts only the kinds of port that it knows, even though our hypervisor ignores the kind.
        context.set_binding(context.segments_to_bind[0][api.ID], "ovs", {"port_filter": True}, status="ACTIVE")
