"""Alertmanager's files: who is told of an alert, and how."""

import json
from collections.abc import Mapping
from typing import Any

from dmsctl.environment import Environment
from dmsctl.errors import BadInput
from dmsctl.model.certificates import read_certificates
from dmsctl.model.monitoring_rules import alert_mail, recipients
from dmsctl.model.sections.monitoring import AlertMail, AlertWebhook, Monitoring
from dmsctl.site_network import SMTP_PASSWORD, proxy_to

SETTINGS = "/etc/monitoring/alertmanager/alertmanager.json"

_MAIL_PASSWORD = "monitoring/mail-password"
_TLS_AT_ONCE = 465  # Alertmanager begins with TLS on this port alone, and would then insist on STARTTLS as well

_ROUTE = {
    "receiver": "admins",
    "group_by": ["alertname"],
    "group_wait": "30s",
    "group_interval": "1m",
    "repeat_interval": "12h",
    "routes": [
        {
            "matchers": ['alertname="Heartbeat"'],
            "receiver": "heartbeat",
            "group_wait": "0s",
            "group_interval": "5m",
            "repeat_interval": "4m",  # less than the interval, so that no turn is skipped
        }
    ],
}
_SUBJECT = (
    '{{ if eq .Status "resolved" }}Resolved: {{ end }}{{ .GroupLabels.alertname }}'
    "{{ with .CommonLabels.host }} on {{ . }}{{ end }}"
)
_TEXT = """\
{{ range .Alerts.Firing }}{{ .Annotations.summary }}
{{ with .Annotations.cause }}  {{ . }}
{{ end }}  Since {{ .StartsAt.UTC.Format "2006-01-02 15:04 UTC" }}.

{{ end }}{{ range .Alerts.Resolved }}No longer so: {{ .Annotations.summary }}

{{ end }}dmsctl status has the next step. The dashboard is at {{ .ExternalURL }}
"""


def own_secrets(monitoring: Monitoring) -> dict[str, str]:
    """Return the secrets that the operator must set, by who asks for them."""
    wanted = {f"monitoring.{key} needs": _token_of(key) for key, hook in monitoring.called.items() if hook.token}
    mail = monitoring.mail
    return wanted | ({"monitoring.mail needs": _MAIL_PASSWORD} if mail and mail.server and mail.user else {})


def alertmanager_files(environment: Environment, values: Mapping[str, str]) -> dict[str, dict[str, Any]]:
    monitoring, files = environment.platform.monitoring, dict[str, dict[str, Any]]()
    for who, secret in own_secrets(monitoring).items():
        if secret not in values:
            advice = f"Set it with: dmsctl secret set -e {environment.handle} {secret}"
            raise BadInput(f"{who} the secret {secret}, which is not set.\n  {advice}")

    def trust(key: str, ca: str | None) -> dict[str, str]:
        if not ca:
            return {}
        path = f"/etc/monitoring/alertmanager/{key}.crt"
        files[path] = {"content": read_certificates(environment.folder, ca)}
        return {"ca_file": path}

    mails = [
        {**_mail(mail, address, environment, values), "tls_config": trust("mail", mail.ca)}
        for mail in filter(None, [alert_mail(environment.topology)])
        for address in recipients(environment.topology)  # one each, since one refused address fails a whole message
    ]
    hooks = {key: _webhook(key, hook, trust(key, hook.ca), values) for key, hook in monitoring.called.items()}
    for hook in hooks.values():
        if proxy := proxy_to(environment.topology, hook["url"]):
            hook["http_config"]["proxy_url"] = proxy
    heartbeat = [{**hooks.pop("heartbeat"), "send_resolved": False}] if monitoring.heartbeat else []
    receivers = [
        {"name": "admins", "email_configs": mails, "webhook_configs": list(hooks.values())},
        {"name": "heartbeat", "webhook_configs": heartbeat},
    ]
    # Its parser is YAML's, which does not know JSON's surrogate pairs.
    settings = json.dumps({"route": _ROUTE, "receivers": receivers}, indent=2, ensure_ascii=False)
    return {**files, SETTINGS: {"content": f"{settings}\n", "secret": True}}


def _token_of(key: str) -> str:
    return f"monitoring/{key.replace('.', '/')}/token"


def _mail(mail: AlertMail, address: str, environment: Environment, values: Mapping[str, str]) -> dict[str, Any]:
    assert mail.server and mail.sender
    server, own = f"[{mail.server}]" if ":" in mail.server else mail.server, environment.platform.monitoring.mail
    password = _MAIL_PASSWORD if own and own.server else SMTP_PASSWORD
    return {
        "to": _as_text(address),
        "from": _as_text(mail.sender),
        "smarthost": f"{server}:{mail.port}",
        "hello": environment.topology.sites["monitoring"].host.fqdn,
        "require_tls": mail.port != _TLS_AT_ONCE,
        **({"auth_username": mail.user, "auth_password": values[password]} if mail.user else {}),
        "headers": {"Subject": f"[{environment.platform.domain}] {_SUBJECT}"},
        "text": _TEXT,
        "html": "",
        "send_resolved": True,
    }


def _webhook(key: str, hook: AlertWebhook, trust: dict[str, str], values: Mapping[str, str]) -> dict[str, Any]:
    login = {"authorization": {"credentials": values[_token_of(key)]}} if hook.token else {}
    return {
        "url": hook.url.replace("{", "%7B").replace("}", "%7D"),  # newer releases take it as a template
        "http_config": {"tls_config": trust, "follow_redirects": False, **login},
        "send_resolved": True,
    }


def _as_text(text: str) -> str:
    """Alertmanager takes an address as a template."""
    return text.replace("{", '{{ "{" }}')
