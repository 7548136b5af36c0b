"""Invitations and forgotten passwords, through the site's mail server."""

import html
import re

import pytest
from tests.scenarios.people import submit

pytestmark = pytest.mark.release


def choose_password(session, form, password):
    return submit(session, form, **{"password-new": password, "password-confirm": password})


def link_in(text, pattern=r'https://[^"]+action-token[^"]+'):
    return html.unescape(re.search(pattern, text)[0])


def test_new_user_is_invited_once(campus, lab, sites):
    assert ("login", "send", "invitation to guest") in campus.changes
    [invitation] = campus.mails_to("guest@example.org")
    assert "Your user name is <b>guest</b>" in invitation
    session = sites.session()
    form = session.get(link_in(session.get(link_in(invitation)).text))
    choose_password(session, form, "from the invitation")
    assert sites.person("guest").passes("from the invitation") == (True, True)
    assert not campus.mails_to("ana@example.org")


def test_forgotten_password_is_reset_by_mail(campus, sites):
    session = sites.session()
    page = session.get(f"{sites.ckan}/oauth2/login")
    submit(
        session,
        session.get(sites.keycloak + link_in(page.text, r'/realms/[^"]+reset-credentials[^"]+')),
        username="guest",
    )
    choose_password(session, session.get(link_in(campus.mails_to("guest@example.org")[-1])), "after the reset")
    assert sites.person("guest").passes("after the reset") == (True, True)


def test_invitation_waits_for_a_mail_server_that_is_down(campus, lab):
    lab.ssh("login", "systemctl stop mail")
    lab.set("users/late", {"email": "late@example.org"})
    said = lab.dmsctl("apply").stderr
    assert "site.smtp: login.campus.test:587" in said and "invitation to late waits" in said
    lab.ssh("login", "systemd-run --unit=mail python3 /root/mail.py")
    lab.dmsctl("apply", "--tags=keycloak")
    assert len(campus.mails_to("late@example.org")) == 1
