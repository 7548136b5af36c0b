"""ckan oauth2 link and unlink."""

import click
from ckan import model
from ckanext.dms_oauth2 import accounts
from ckanext.dms_oauth2.settings import issuer


@click.group()
def oauth2() -> None:
    """Link accounts to the identity provider."""


@oauth2.command()
@click.argument("name")
@click.argument("subject")
def link(name: str, subject: str) -> None:
    """Let the provider's SUBJECT sign in to the account NAME, and open it if it was deleted."""
    try:
        accounts.link(user := _named(name), issuer(), subject)
    except accounts.Refused as refusal:
        raise click.ClickException(str(refusal)) from None
    accounts.describe(user, user.fullname, user.email)
    accounts.reopen(user)
    model.Session.commit()


@oauth2.command()
@click.argument("name")
def unlink(name: str) -> None:
    """Make NAME a local account again, without the roles that the provider gave it."""
    accounts.unlink(_named(name))
    model.Session.commit()


def _named(name: str) -> accounts.User:
    if not (user := model.User.by_name(name)):
        raise click.ClickException(f"There is no account {name}.")
    return user
