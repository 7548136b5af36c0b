"""Lets the transfer service act for one of the file's people, with their rights, when their login has long ended."""

import hmac
import time
from typing import Any

import ckan.plugins.toolkit as toolkit
import flask
from ckanext.dms_oauth2 import accounts, settings


def identify() -> Any:
    secret, header = toolkit.config["dms.transfers_secret"], flask.request.headers.get("X-Acting-For")
    if not (secret and header):
        return None
    signature, _, claim = header.encode(errors="replace").partition(b" ")
    if not hmac.compare_digest(signature, hmac.digest(secret.encode(), claim, "sha256").hex().encode()):
        return None
    expiry, subject = claim.decode().split(" ", 1)
    user = accounts.find(settings.issuer(), subject) if int(expiry) > time.time() else None
    flask.g.login_via_auth_header = True
    return user if user and user.is_active else None
