"""The environment's secrets, for roles."""

from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ansible_collections.dms.platform.plugins.plugin_utils.shared import environment_in, secrets_in
from dmsctl.errors import Failure
from dmsctl.inventory import TYPED_SECRET_PREFIX
from dmsctl.secrets.unfinished import Unfinished

DOCUMENTATION = """
name: secret
short_description: Read secrets of the environment
description: The values are never templated. In check mode, one that is still to be made reads as a stand-in.
options:
  _terms:
    description: Names, as C(dmsctl secret list) prints them.
    required: true
  former:
    description: Read the values that a rotation is replacing, for as long as they must still be accepted.
    type: bool
"""

_STAND_IN = "toBeMade"  # valid base64, since some secrets are binary


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: dict[str, Any], former: bool = False, **_: Any) -> list[str]:
        folder, planned = str(variables["dms"]["folder"]), variables["dms_run"]["planned_secrets"]
        try:
            replaced = rotation.former if former and (rotation := Unfinished.among(secrets_in(folder))) else {}
            return [_STAND_IN if name in planned else replaced.get(name) or _read(folder, str(name)) for name in terms]
        except Failure as failure:
            raise AnsibleLookupError(str(failure)) from None


def _read(folder: str, name: str) -> str:
    if name.startswith(TYPED_SECRET_PREFIX):  # typed into the file, and so kept out of the inventory
        return str(environment_in(folder).platform.ckan.settings[name.removeprefix(TYPED_SECRET_PREFIX)])
    if name not in (values := secrets_in(folder)):
        raise Failure(f"The environment has no secret {name}.")
    return values[name]
