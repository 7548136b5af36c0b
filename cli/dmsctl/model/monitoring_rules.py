"""Mistakes in where alerts go that no single value shows."""

from collections.abc import Iterator
from pathlib import Path

from dmsctl.model.certificates import ca_findings
from dmsctl.model.problems import Finding
from dmsctl.model.sections.monitoring import AlertMail, AlertWebhook
from dmsctl.model.topology import Topology


def alert_mail(topology: Topology) -> AlertMail | None:
    """With no server of its own, it is the site's."""
    mail, smtp = topology.platform.monitoring.mail, topology.platform.site.smtp
    if not smtp or (mail and mail.server):
        return mail
    own = mail.model_dump(exclude_unset=True, include={"to", "sender", "ca"}) if mail else {}
    return AlertMail.model_construct(**smtp.model_dump() | own)


def recipients(topology: Topology) -> list[str]:
    if not (mail := alert_mail(topology)):
        return []
    admins = [user.email for user in topology.platform.users.values() if user.admin and not user.disabled]
    return list(dict.fromkeys(mail.to or filter(None, admins)))


def _receivers(topology: Topology) -> dict[str, AlertMail | AlertWebhook]:
    monitoring = topology.platform.monitoring
    return {**({"mail": monitoring.mail} if monitoring.mail else {}), **monitoring.called}


def findings(topology: Topology, folder: Path) -> Iterator[Finding]:
    if mail := alert_mail(topology):
        for key in (key for key in ("server", "sender") if not getattr(mail, key)):
            yield ("monitoring", "mail", key), f"monitoring.mail.{key} is missing.", "Add it, or set site.smtp."
    if topology.platform.monitoring.mail and not recipients(topology):
        message = "monitoring.mail has nobody to write to."
        yield ("monitoring", "mail"), message, "Add to: with an address, or give an admin an email."
    for key, receiver in _receivers(topology).items():
        yield from ca_findings(("monitoring", *key.split("."), "ca"), folder, receiver.ca)


def placement_findings(topology: Topology) -> Iterator[Finding]:
    if _receivers(topology) and "monitoring" not in topology.services:
        message = "monitoring says where alerts go, but no host runs monitoring."
        yield ("monitoring",), message, "Add monitoring to a host's services."
