"""A new key and certificate for each host, from the same CA."""

from dmsctl.inventory import Inventory
from dmsctl.rotation.course import Rotation, Step, Values
from dmsctl.secrets.generate import certify
from dmsctl.secrets.unfinished import Unfinished


class Certificates(Rotation):
    what = "certificates"

    def steps(self) -> list[Step]:
        return [Step(self._issue)]

    def notes(self) -> list[str]:
        return [
            f"The public certificate of {name} stays: "
            + ("ACME renews it by itself." if site.settings.acme else f"it is yours, {site.settings.certificate}.")
            for name, site in self.environment.topology.sites.items()
            if site.settings.acme or site.settings.certificate
        ]

    def _issue(self, values: Values, _: Unfinished) -> None:
        inventory = Inventory(self.environment)
        for name, host in self.environment.topology.hosts.items():
            certify(values, name, inventory.names(host))
