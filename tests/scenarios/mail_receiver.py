"""Runs on a lab host. It takes mail after STARTTLS and a login, or over TLS at once, and writes down each message."""

import json
import ssl
import threading
from email import message_from_bytes, policy
from pathlib import Path

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import SMTP, AuthResult


class Receiver:
    async def handle_DATA(self, server, session, envelope):
        message = message_from_bytes(envelope.content, policy=policy.default)
        mail = {"to": envelope.rcpt_tos, "subject": message["Subject"], "text": message.get_body().get_content()}
        mail["port"] = server.transport.get_extra_info("sockname")[1]
        with Path("/root/mails").open("a") as mails:
            mails.write(f"{json.dumps(mail)}\n")
        return "250 OK"


def check_login(server, session, envelope, mechanism, login):
    return AuthResult(success=(login.login, login.password) == (b"dms", Path("/root/password").read_bytes()))


if __name__ == "__main__":
    # The prompts of Postfix and Exchange. Alertmanager knows no others.
    SMTP.AuthLoginUsernameChallenge, SMTP.AuthLoginPasswordChallenge = "Username:", "Password:"
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("/etc/dms/tls/host.crt", "/etc/dms/tls/host.key")
    both = {"hostname": "", "authenticator": check_login, "auth_required": True, "ready_timeout": 60}
    Controller(Receiver(), port=587, tls_context=tls, require_starttls=True, **both).start()
    Controller(Receiver(), port=465, ssl_context=tls, auth_require_tls=False, **both).start()
    threading.Event().wait()
