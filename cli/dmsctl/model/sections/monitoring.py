"""The `monitoring` section: where alerts go."""

from typing import Annotated

from dmsctl.model.names import MailAddress, WebhookName
from dmsctl.model.places import ServerName
from dmsctl.model.sections.components import Website, series
from dmsctl.model.sections.section import Section
from dmsctl.model.values import DAY, Flag, Line, Listed, MayBeEmpty, Period, Port, WebhookUrl


class AlertMail(Section):
    server: ServerName | None = None
    """A mail server for alerts alone. It must offer TLS. Default: `site.smtp`, with its login"""
    port: Port = 587
    """That server's port."""
    sender: MailAddress | None = None
    """The address that alerts come from. Default: `site.smtp`'s"""
    to: Annotated[list[MailAddress], Listed] = []
    """The addresses that they go to. Default: every admin's `email`"""
    user: Line | None = None
    """A login. Its password is the secret `monitoring/mail-password`."""
    ca: Line | None = None
    """A PEM file in the folder, with the CA that signed the server's certificate. Default: the host's CAs"""


class AlertWebhook(Section):
    url: WebhookUrl
    """The https:// address to call."""
    token: Flag = False
    """Sends a bearer token: the secret `monitoring/webhooks/NAME/token`, or `monitoring/heartbeat/token`."""
    ca: Line | None = None
    """A PEM file in the folder, with the CA that signed the server's certificate. Default: the host's CAs"""


class Monitoring(Website):
    version: Annotated[str, series("7", "oauth2-proxy")] = "7.15.1"
    retention: Period = 30 * DAY
    """How long measurements are kept."""
    mail: Annotated[AlertMail | None, MayBeEmpty] = None
    """Sends alerts by mail. Default: through `site.smtp`, if there is one"""
    webhooks: Annotated[dict[WebhookName, AlertWebhook], MayBeEmpty] = {}
    """Addresses to call with alerts, by name."""
    heartbeat: Annotated[AlertWebhook | None, MayBeEmpty] = None
    """A webhook that is called while monitoring works."""

    @property
    def called(self) -> dict[str, AlertWebhook]:
        """Every address that is called, by its key in this section."""
        hooks = {f"webhooks.{name}": hook for name, hook in self.webhooks.items()}
        return hooks | ({"heartbeat": self.heartbeat} if self.heartbeat else {})
