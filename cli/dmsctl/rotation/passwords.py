"""New values for the passwords that an apply sets on both sides. docs/rotation.md says why the others stay."""

from dmsctl.errors import BadInput
from dmsctl.rotation.course import Rotation, Step, Values
from dmsctl.secrets.generate import lasting_names, new_password
from dmsctl.secrets.unfinished import Unfinished

_OF_ADMINS = {f"{service}/admin-password" for service in ("atlas", "ckan", "kerberos", "keycloak", "ranger")}
_OF_DIRECTORY_READERS = {
    "openldap/keycloak-password",
    "openldap/hdfs-password",
    "atlas/directory-password",
    "institution/directory-password",
}
ROTATED = {
    *_OF_ADMINS,
    *_OF_DIRECTORY_READERS,
    *(f"{service}/database-password" for service in ("hue", "keycloak", "ranger")),
    *(f"{service}/client-secret" for service in ("hue", "nifi", "transfers")),
    *(f"{service}/cookie-secret" for service in ("gateway", "hdfs", "transfers")),
    *("keycloak/ckan-secret", "keycloak/gateway-secret", "transfers/ckan-secret", "transfers/nifi-secret"),
    *("solr/password", "atlas-solr/password", "atlas/catalogue-password", "vault/transfers-password"),
    *("kerberos/verify-password", "ranger/unused-password", "institution/roster-secret"),
}


class Passwords(Rotation):
    what = "passwords"

    def steps(self) -> list[Step]:
        # OpenLDAP learns a password long before its reader does, so it takes both in between.
        has_directory = bool(self._names() & _OF_DIRECTORY_READERS)
        return [Step(self._draw), Step(_forget_former, "openldap" if has_directory else None)]

    def notes(self) -> list[str]:
        admins = ", ".join(sorted(self._names() & _OF_ADMINS))
        return [
            "A request that passes between two services can fail until both have their new password.",
            f"Admins sign in with new passwords afterwards, which dmsctl secret get shows: {admins}.",
        ]

    def refuse_unfit(self, values: Values) -> None:
        if not self._names():
            raise BadInput(f"{self.environment.name} has no service with a password.")
        super().refuse_unfit(values)

    def _names(self) -> set[str]:
        return ROTATED.intersection(lasting_names(self.environment.topology))

    def _draw(self, values: Values, rotation: Unfinished) -> None:
        rotation.former = {name: values[name] for name in self._names() & _OF_DIRECTORY_READERS}
        values |= {name: new_password(name) for name in self._names()}


def _forget_former(_: Values, rotation: Unfinished) -> None:
    rotation.former = {}
