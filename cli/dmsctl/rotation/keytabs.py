"""New keys for the Kerberos services: first into every keytab, and only then into the KDC."""

import time

from dmsctl.clock import in_utc
from dmsctl.errors import BadInput
from dmsctl.playbook import Outcome
from dmsctl.rotation.course import Rotation, Step, Values
from dmsctl.secrets.service_keys import SEED, ServiceKeys
from dmsctl.secrets.unfinished import Unfinished

_CLOCK_SKEW = 300  # seconds for which Kerberos still takes a ticket that has expired


class Keytabs(Rotation):
    what = "keytabs"

    def steps(self) -> list[Step]:
        return [Step(_add_next), Step(_switch, "kerberos")]

    def refuse_unfit(self, values: Values) -> None:
        if "kerberos" not in self.environment.topology.services:
            raise BadInput(f"{self.environment.name} has no kerberos, and so no keytabs.")
        super().refuse_unfit(values)

    def conclude(self, values: Values, rotation: Unfinished, last: Outcome) -> None:
        life = max(event.get("survey", {}).get("ticket_life", 0) for event in last.events)
        values[SEED] = str(ServiceKeys.of(values[SEED]).retiring(until := time.time() + life + _CLOCK_SKEW))
        self.tell(
            "The old keys no longer log in. Services accept tickets under them "
            f"until the first apply after {in_utc(until)}."
        )


def _add_next(values: Values, _: Unfinished) -> None:
    values[SEED] = str(ServiceKeys.of(values[SEED]).without_expired(time.time()).with_next())


def _switch(values: Values, _: Unfinished) -> None:
    values[SEED] = str(ServiceKeys.of(values[SEED]).switched())
