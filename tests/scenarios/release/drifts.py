"""Changes by hand, each with all that `plan` must show for it. Those in one table do not touch each other."""

from collections.abc import Callable
from typing import NamedTuple

from tests.scenarios.canvas import STANDARD

PLATFORM = """
provider: lab
domain: drift.test
hosts:
  data: {services: [namenode, datanode, kerberos, keycloak], volume: 5 GB, public: true}
  apps: {services: [ckan, nifi, vault], volume: 40 GB, public: true}
hdfs: {replication: 1, home_quota: 1 GB}
nifi: {version: 2.3.0}
organizations:
  fires: {title: Fires}
  air: {title: Air}
  seas: {title: Seas}
users:
  marta: {email: marta@example.org, admin: true}
  ana: {email: ana@example.org, organizations: {fires: editor}}
  bence: {email: bence@example.org, organizations: {air: editor}}
collections:
  weather: {write: [fires], quota: 1 GB}
  dust: {write: [air]}
  tides: {write: [air], snapshots: {every: 1 day, keep: 3}}
"""
UNITS = "/etc/systemd/system"


class Drift(NamedTuple):
    host: str
    cause: str | Callable
    """A shell line for root on that host, or a function of the `Admin`."""
    changes: tuple[str, ...]
    """As `plan` prints them. A * stands for any text."""


def drift(host, cause, *changes):
    return Drift(host, cause, changes)


def sql(statement, database="postgres"):
    return f'cd / && runuser -u postgres -- psql -v ON_ERROR_STOP=1 {database} -c "{statement}"'


def ldap(entry, *lines):
    text = "\n".join([f"dn: {entry},dc=dms", *lines])
    return f"echo '{text}' | ldapmodify -Q -Y EXTERNAL -H ldapi://%2Frun%2Fopenldap%2Fldapi"


def hdfs(operation, path):
    """By curl, since each `hdfs` command starts a JVM."""
    method = {"DELETE": "DELETE", "DELETESNAPSHOT": "DELETE"}.get(operation.partition("&")[0], "PUT")
    ticket = "export KRB5CCNAME=/run/by-hand && kinit -kt /etc/hadoop/hdfs.keytab hdfs/data.drift.test"
    url = f"https://data.drift.test:9871/webhdfs/v1{path}?op={operation}"
    return f"{ticket} && curl -sS --fail-with-body --negotiate -u : -X {method} '{url}'"


def stop_and_edit_processor(admin):
    admin.nifi.set_state(processor := admin.processor("Record the lineage"), "STOPPED")
    admin.nifi.edit("processors", processor, config={"concurrentlySchedulableTaskCount": 1})


ON_HOSTS = [
    drift("data", "echo '# mine' >> /etc/krb5.conf", "update /etc/krb5.conf (content)"),
    drift("data", "chmod 666 /etc/dms/tls/host.key", "update /etc/dms/tls/host.key (mode is 0666, not 0600)"),
    drift(
        "data",
        "chown nobody:nogroup /etc/hadoop/core-site.xml",
        "update /etc/hadoop/core-site.xml (owner is nobody, not root; group is nogroup, not root)",
    ),
    drift(
        "data",
        "echo x >> /etc/keycloak/keycloak.conf && chmod o+r /etc/keycloak/keycloak.conf",
        "update /etc/keycloak/keycloak.conf (content; mode is 0644, not 0640)",
    ),
    drift("data", "echo x >> /etc/hadoop/trust.p12", "update /etc/hadoop/trust.p12 (content)"),
    drift("data", "rm /etc/krb5kdc/kadm5.acl", "create /etc/krb5kdc/kadm5.acl"),
    drift(
        "apps",
        "mv /etc/ckan/uwsgi.ini /root/ && ln -s /root/uwsgi.ini /etc/ckan/",
        "update /etc/ckan/uwsgi.ini (it is a link to /root/uwsgi.ini)",
    ),
    drift(
        "apps",
        "cd /usr/local/bin && rm ckan && mkdir ckan && echo precious > ckan/notes",
        "create /usr/local/bin/ckan (it is a folder)",
    ),
    drift(
        "data", "ln -sfn /bin/true /usr/local/bin/hadoop", "update /usr/local/bin/hadoop (it is a link to /bin/true)"
    ),
    drift("data", "chmod 755 /srv/dms/keycloak", "update /srv/dms/keycloak (mode is 0755, not 0700)"),
    drift("apps", "rm -r /srv/dms/ckan/webassets", "create /srv/dms/ckan/webassets"),
    drift("apps", "cd /srv/dms/ckan && rm -r tmp && echo precious > tmp", "create /srv/dms/ckan/tmp (it is a file)"),
    drift("apps", "userdel --force solr", "create account solr"),
    drift("apps", "gpasswd --delete ckan www-data", "create ckan in group www-data"),
    drift("data", "dpkg --remove --force-depends zstd", "install package zstd"),
    drift("data", "rm -r /opt/dms/java-*", "install /opt/dms/java-*"),
    drift("data", "systemctl stop krb5-admin-server", "start krb5-admin-server"),
    drift("data", "systemctl disable hdfs-datanode", "enable hdfs-datanode"),
    drift(
        "apps",
        "systemctl mask --now --runtime ckan-worker",
        "start ckan-worker",
    ),
    drift(
        "data",
        f"systemctl stop hdfs-collections && rm {UNITS}/hdfs-collections.service && systemctl mask hdfs-collections",
        f"create {UNITS}/hdfs-collections.service (it is a link to /dev/null)",
        "start hdfs-collections",
    ),
    drift(
        "data",
        f"sed -i /ProtectHome/d {UNITS}/password-relay.service && systemctl daemon-reload && "
        "systemctl restart password-relay",
        f"update {UNITS}/password-relay.service (content)",
        f"restart password-relay (it started with another {UNITS}/password-relay.service)",
    ),
    drift(
        "apps",
        f"mkdir -p {UNITS}/nginx.service.d && printf '[Service]\\nProtectHome=no\\n' > "
        f"{UNITS}/nginx.service.d/override.conf && systemctl daemon-reload && systemctl restart nginx",
        f"disable {UNITS}/nginx.service.d/override.conf (it overrides nginx)",
        "restart nginx",
    ),
    drift(
        "data",
        "nft add rule inet dms input tcp dport 4444 accept",
        "update firewall table dms (has `tcp dport 4444 accept`)",
    ),
    drift(
        "apps",
        "nft delete rule inet dms input handle $(nft -a list chain inet dms input | awk '/DHCP/ {print $NF}')",
        'update firewall table dms (lacks `udp dport { 68, 546 } accept comment "DHCP"`)',
    ),
    drift("apps", "nft delete table inet dms-vault", "create firewall table dms-vault"),
    drift(
        "data",
        "sed -i /apps.drift.test/d /etc/hosts",
        "reload dms-names (it started with another /etc/hosts)",
    ),
]

IN_SERVICES = [
    drift("data", "kadmin.local delprinc -force bence", "create principal bence"),
    drift("data", "kadmin.local modprinc -allow_tix ana", "enable principal ana"),
    drift("data", "kadmin.local cpw -randkey nifi/apps.drift.test", "update principal nifi/apps.drift.test (key)"),
    drift("data", "kadmin.local modprinc -allow_tix HTTP/apps.drift.test", "enable principal HTTP/apps.drift.test"),
    drift(
        "data",
        "kadmin.local modpol -minlength 1 dms-people",
        "update password policy dms-people (minlength is 1, not 8)",
    ),
    drift(
        "data",
        ldap("uid=ana,ou=people", "changetype: modify", "replace: mail", "mail: other@example.org"),
        "update ldap:uid=ana,ou=people (mail)",
    ),
    drift(
        "data",
        ldap("cn=fires,ou=groups", "changetype: modify", "replace: member", "member: uid=bence,ou=people,dc=dms"),
        "update ldap:cn=fires,ou=groups (has bence; lacks ana)",
    ),
    drift("data", ldap("cn=air,ou=groups", "changetype: delete"), "create ldap:cn=air,ou=groups"),
    drift("data", ldap("uid=bence,ou=people", "changetype: delete"), "create ldap:uid=bence,ou=people"),
    drift(
        "data",
        lambda admin: admin.keycloak("PUT", "/dms", {"registrationAllowed": True}),
        "update realm dms (registrationAllowed)",
    ),
    drift(
        "data",
        lambda admin: admin.keycloak("PUT", admin.client("ckan"), {"redirectUris": ["*"]}),
        "update client ckan (redirectUris)",
    ),
    drift(
        "data",
        lambda admin: admin.keycloak(
            "DELETE", admin.found(f"{admin.client('dms-cli')}/protocol-mappers/models", "groups")
        ),
        "update client dms-cli (protocolMappers)",
    ),
    drift("data", lambda admin: admin.keycloak("DELETE", admin.client("transfers")), "create client transfers"),
    drift(
        "data",
        lambda admin: admin.keycloak("DELETE", admin.found("/dms/components", "email")),
        "create LDAP mapper email",
    ),
    drift(
        "data",
        lambda admin: admin.configure("directory", connectionTimeout=["1234"]),
        "update federation (config.connectionTimeout)",
    ),
    drift("apps", sql("ALTER ROLE ckan SUPERUSER"), "update database role ckan (it lacks NOSUPERUSER)"),
    drift("data", sql("ALTER ROLE keycloak PASSWORD 'other'"), "set password of database role keycloak"),
    drift(
        "data",
        sql("ALTER DATABASE keycloak OWNER TO postgres; GRANT ALL ON SCHEMA public TO keycloak", "keycloak"),
        "update database keycloak (owner is postgres, not keycloak)",
    ),
    drift(
        "apps",
        sql("REVOKE SELECT ON _table_stats FROM datastore_read", "datastore"),
        "update DataStore permissions (no grant on _table_stats)",
    ),
    drift(
        "apps",
        sql("GRANT EXECUTE ON FUNCTION ts_stat(text) TO PUBLIC", "datastore"),
        "withhold functions of database datastore",
    ),
    drift(
        "apps",
        sql("UPDATE public.user SET sysadmin = false WHERE name = 'xloader'", "ckan"),
        "update sysadmin xloader (sysadmin)",
    ),
    drift(
        "apps",
        lambda admin: admin.ckan("user_patch", id="bence", sysadmin=True),
        "update CKAN account bence (sysadmin)",
    ),
    drift(
        "apps",
        lambda admin: admin.ckan("organization_member_delete", id="fires", username="ana"),
        "update CKAN account ana (roles)",
    ),
    drift(
        "apps",
        lambda admin: admin.ckan("organization_patch", id="air", title="Wind"),
        "update organization air (title)",
    ),
    drift("apps", lambda admin: admin.ckan("organization_delete", id="seas"), "update organization seas (state)"),
    drift("data", hdfs("SETPERMISSION&permission=777", "/user"), "update hdfs:/user (permission is 777, not 755)"),
    drift("data", hdfs("SETOWNER&owner=bence", "/user/ana"), "update hdfs:/user/ana (owner is bence, not ana)"),
    drift(
        "data",
        hdfs("SETQUOTA&storagespacequota=5000", "/user/marta"),
        "set quota of hdfs:/user/marta (it is 5,000 bytes with all copies)",
    ),
    drift("data", hdfs("DELETE", "/user/bence"), "create hdfs:/user/bence", "set quota of hdfs:/user/bence"),
    drift("data", hdfs("REMOVEACL", "/"), "close hdfs:/ for *"),
    drift(
        "data",
        hdfs("MODIFYACLENTRIES&aclspec=user:ana:rwx", "/data/dust"),
        "update hdfs:/data/dust (mode or ACL)",
    ),
    drift("data", hdfs("SETQUOTA&storagespacequota=-1", "/data/weather"), "set quota of hdfs:/data/weather"),
    drift(
        "data",
        lambda admin: admin.lab.hdfs(
            "for s in $(hdfs dfs -ls -C /data/tides/.snapshot); do hdfs dfs -deleteSnapshot /data/tides ${s##*/}; done"
            " && hdfs dfsadmin -disallowSnapshot /data/tides",
            host="data",
        ),
        "update hdfs:/data/tides (it allows no snapshots)",
    ),
    drift(
        "apps",
        """echo 'path "*" {capabilities = ["read"]}' | dms-vault policy write person -""",
        "update Vault's sys/policies/acl/person (policy)",
    ),
    drift(
        "apps",
        "dms-vault write auth/keycloak/role/person role_type=jwt bound_claims_type=glob token_ttl=99999",
        "update Vault's auth/keycloak/role/person (token_ttl)",
    ),
    drift(
        "apps",
        "dms-vault write auth/userpass/users/transfers/password password=other",
        "update Vault's auth/userpass/users/transfers (password)",
    ),
    drift("apps", "dms-vault audit disable journal", "create Vault's sys/audit/journal"),
    drift(
        "apps",
        stop_and_edit_processor,
        "update NiFi processor Record the lineage (concurrentlySchedulableTaskCount)",
        "start NiFi processor Record the lineage",
    ),
    drift(
        "apps",
        lambda admin: admin.nifi.processor(admin.flow(), f"{STANDARD}LogAttribute", {}),
        "delete NiFi processor LogAttribute",
    ),
    drift(
        "apps",
        lambda admin: admin.delete_in_nifi("policies", admin.nifi_as_root("GET", "policies/read/counters")),
        "update rights of NiFi's admins (lacks read /counters)",
    ),
]


def delete_nifis_admins(admin):
    [group] = admin.nifi_as_root("GET", "tenants/user-groups")["userGroups"]
    admin.delete_in_nifi("tenants/user-groups", group)


DELETED_WHOLE = [
    drift("data", "kadmin.local delpol -force dms-people", "create password policy dms-people"),
    drift(
        "apps",
        "dms-vault auth disable keycloak",
        "create Vault's sys/auth/keycloak",
        "update Vault's sys/policies/acl/person (policy)",
        "create Vault's auth/keycloak/config",
        "create Vault's auth/keycloak/role/person",
    ),
    drift(
        "apps",
        "dms-vault secrets disable credentials",
        "create Vault's sys/mounts/credentials",
        "create Vault's credentials/config",
    ),
    drift("apps", lambda admin: admin.nifi.remove(admin.flow()), "create NiFi group Transfers"),
    drift("apps", delete_nifis_admins, "create NiFi's group of admins"),
    drift(
        "data",
        lambda admin: admin.keycloak("DELETE", admin.found("/dms/components", "directory")),
        "create federation",
    ),
    drift("data", hdfs("DELETE", "/data/weather"), "create hdfs:/data/weather", "set quota of hdfs:/data/weather"),
    drift("apps", lambda admin: admin.ckan("organization_purge", id="seas"), "create organization seas"),
]


def stopped(host, *units):
    return drift(host, f"systemctl stop {' '.join(units)}", *(f"start {unit}" for unit in units))


BACKENDS_STOPPED = [
    stopped("data", "krb5-kdc", "postgresql", "openldap"),
    stopped("apps", "postgresql", "vault", "nifi"),
]

UNMOUNTED = [
    drift("apps", "dpkg --remove --force-depends xfsprogs", "install package xfsprogs"),
    drift("data", "dpkg --remove --force-depends python3-ldap", "install package python3-ldap"),
    drift(
        "data",
        "systemctl stop srv-dms.mount",
        "mount /srv/dms",
        *(f"start {unit}" for unit in ("krb5-kdc", "krb5-admin-server", "openldap", "postgresql", "keycloak", "nginx")),
        *(f"start hdfs-{unit}" for unit in ("namenode", "datanode", "collections")),
    ),
]
