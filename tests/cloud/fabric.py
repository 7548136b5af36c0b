"""Keeping the namespaces and their rules as Neutron wants them."""

import threading
from contextlib import suppress

from tests.cloud import wiring
from tests.cloud.layout import PRIVATE
from tests.cloud.rulesets import rulesets
from tests.cloud.topology import Topology

from dmsctl.errors import Failure
from dmsctl.lab.network import NAMESPACES
from dmsctl.process import run


class Fabric:
    def __init__(self):
        self._topology = Topology()
        self._pieces = []
        self._rulesets = {}
        self._changed = threading.Condition()
        self._converge_pieces(self._topology)

    def rewire(self, **tables):
        topology = Topology.from_json(**tables)
        with self._changed:
            self._converge_pieces(topology)
            self._converge_rulesets(topology)
            self._topology = topology
            self._changed.notify_all()

    def wait_for_port(self, port_id):
        with self._changed:
            if not (port := self._changed.wait_for(lambda: self._server_port(port_id), timeout=30)):
                raise Failure(f"Neutron has no port {port_id} with an IPv4 address.")
            return port

    def plug(self, port_id, cleanup):
        """Give a server a new network stack for one boot, and return its namespace."""
        port = self.wait_for_port(port_id)
        for piece in wiring.server_pieces(port):
            _make(piece)
            cleanup.callback(_unmake, piece)
        return NAMESPACES / wiring.server_namespace(port)

    def _server_port(self, port_id):
        return next((port for port in self._topology.server_ports if port.id == port_id), None)

    def _converge_pieces(self, topology):
        wanted = wiring.cloud_pieces(topology)
        for piece in [piece for piece in reversed(self._pieces) if piece not in wanted]:
            _unmake(piece)
            self._pieces.remove(piece)
        for piece in wanted:
            if piece not in self._pieces:
                _make(piece)
                self._pieces.append(piece)

    def _converge_rulesets(self, topology):
        wanted, draft = rulesets(topology), PRIVATE / "ruleset.nft"
        for namespace, ruleset in wanted.items():
            if self._rulesets.get(namespace) != ruleset:
                draft.write_text(ruleset)
                run("ip", "netns", "exec", namespace, "nft", "--file", draft)
        self._rulesets = wanted


def _make(piece):
    try:
        for command in piece.make:
            run(*command.split())
    except Failure:
        _unmake(piece)  # so that the next attempt starts clean
        raise


def _unmake(piece):
    with suppress(Failure):  # a cable or a route goes by itself with what it leads to
        run(*piece.unmake.split())
