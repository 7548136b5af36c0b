"""The institution's people in CKAN. The follower on this host brings the registrar's roster."""

from typing import Any

import ckan.plugins.toolkit as toolkit
from ckan import model
from ckanext.dms import people
from ckanext.dms_oauth2 import accounts


def dms_roster_update(context: Any, data_dict: dict[str, Any]) -> None:
    """Open, describe and close the accounts of the institution's people. For the platform's own use."""
    toolkit.check_access("sysadmin", context)
    prefix = data_dict["subject_prefix"]
    ours = people.linked(prefix)
    for user in (ours[name] for name in data_dict["closed"] if name in ours):
        if people.has_access(user):
            accounts.close(user)
    model.Session.commit()
    people.Listing(data_dict["accounts"], prefix, ours, are_the_institutions=True).update()
