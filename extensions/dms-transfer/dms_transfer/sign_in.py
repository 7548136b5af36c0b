"""The two ways to a token."""

import base64
import json
import time
from collections.abc import Callable
from typing import Any

from dms_transfer.errors import Failure
from dms_transfer.service import Service


def with_password(service: Service, user: str, password: str) -> str:
    return _keep(service, service.ask_keycloak("token", grant_type="password", username=user, password=password))


def in_a_browser(service: Service, tell: Callable[[str], None]) -> str:
    """OAuth's device flow: the browser can be on any machine."""
    device = _granted(service.ask_keycloak("auth/device"))
    tell(f"Open {device['verification_uri_complete']} and sign in. The code is {device['user_code']}.")
    form = {"grant_type": "urn:ietf:params:oauth:grant-type:device_code", "device_code": device["device_code"]}
    while True:
        time.sleep(device["interval"])
        if (answer := service.ask_keycloak("token", **form)).get("error") == "slow_down":
            device["interval"] += 5
        elif answer.get("error") != "authorization_pending":
            return _keep(service, answer)


def _granted(answer: Any) -> Any:
    if "error" in answer:
        raise Failure(f"You are not signed in: {answer.get('error_description') or answer['error']}.")
    return answer


def _keep(service: Service, answer: Any) -> str:
    """Return the user's name."""
    service.keep(_granted(answer))
    service.make_the_default()
    return str(json.loads(base64.urlsafe_b64decode(answer["access_token"].split(".")[1] + "=="))["preferred_username"])
