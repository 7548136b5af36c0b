"""The servers that backups go to, all on the host `store`."""

import shlex
import subprocess

from dmsctl.artifacts import conda
from dmsctl.artifacts.catalog import cache_folder

SERVER, DISK = "store.repos.test", "/srv/repositories"
OPEN_PORTS = ["2222/tcp", "5000/tcp", "8000-8003/tcp"]
HUSH = "hush"
"""Is in each login, and stays the same however that is quoted."""
LOGINS = {
    "access-key": f"{HUSH}ACCESSKEY",
    "secret-key": f"{HUSH}/secret+key",
    "user": f"{HUSH}-adds",
    "user-password": f"it's {{{{ the }}}} $rest/{HUSH} wörd",
    "credential-secret": f"swift's/{HUSH}&more",
}
DELETING = {"RESTIC_REST_USERNAME": f"{HUSH}-deletes", "RESTIC_REST_PASSWORD": f"{HUSH}, and kept off the hosts"}

_UNITS = {
    # Not rclone's S3 server, which can hang for good when two hosts write at once.
    "s3": (
        "minio server /srv/s3 --address=:8001 --certs-dir=/root",
        {"MINIO_ROOT_USER": LOGINS["access-key"], "MINIO_ROOT_PASSWORD": LOGINS["secret-key"]},
    ),
    "rest": (
        f"rclone serve restic {DISK}/rest --addr=:8002 --cache-objects=false --append-only",
        {"RCLONE_USER": LOGINS["user"], "RCLONE_PASS": LOGINS["user-password"]},
    ),
    "rest-deleting": (
        f"rclone serve restic {DISK}/rest --addr=:8003 --cache-objects=false",
        dict(zip(("RCLONE_USER", "RCLONE_PASS"), DELETING.values(), strict=True)),
    ),
    "sftp": (
        "/usr/sbin/sshd -D -p 2222 -f /dev/null -h /root/host_key -o UsePAM=yes -o 'Subsystem sftp internal-sftp'",
        {},
    ),
}
_SHARED = {
    "RCLONE_CERT": "/root/public.crt",
    "RCLONE_KEY": "/root/private.key",
    "MINIO_UPDATE": "off",
    "MINIO_BROWSER": "off",
}
_SET_UP = f"""set -e
chmod +x /usr/local/bin/*; chmod 600 /root/host_key
mkdir {DISK}; mount -t tmpfs -o size=200m,mode=755 tmpfs {DISK}; mkdir {DISK}/rest
useradd -m keeper; install -d -o keeper {DISK}/sftp
install -D -m 644 /root/keeper.pub /home/keeper/.ssh/authorized_keys
systemctl start {" ".join(_UNITS)}
systemd-run --unit=swift-set-up --remain-after-exit bash -e /root/swift.sh
"""

_SWIFT = f"""
printf '#!/bin/sh\\nexit 101\\n' | install /dev/stdin /usr/sbin/policy-rc.d
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends \\
    keystone python3-keystonemiddleware swift swift-proxy swift-account swift-container swift-object

printf '[database]\\nconnection = sqlite:////var/lib/keystone/db\\n' > /etc/keystone/keystone.conf
keystone-manage db_sync
keystone-manage fernet_setup --keystone-user root --keystone-group root
keystone-manage bootstrap --bootstrap-password admin --bootstrap-region-id one \\
    --bootstrap-public-url http://{SERVER}:5000/v3 --bootstrap-internal-url http://{SERVER}:5000/v3
systemd-run --unit=identity keystone-wsgi-public --port 5000

cd /etc/swift; install -d -o swift /srv/node/disk; port=6200
for kind in object container account; do
    for step in 'create 4 1 1' "add r1z1-127.0.0.1:$port/disk 1" rebalance; do
        swift-ring-builder $kind.builder $step
    done
    printf '%s\\n' [DEFAULT] bind_ip=127.0.0.1 bind_port=$((port++)) workers=0 mount_check=false \\
        [pipeline:main] pipeline=$kind-server [app:$kind-server] use=egg:swift#$kind > $kind-server.conf
done
printf '%s\\n' [DEFAULT] bind_port=8000 workers=0 [pipeline:main] 'pipeline=token roles proxy-server' \\
    [app:proxy-server] use=egg:swift#proxy account_autocreate=true \\
    [filter:roles] use=egg:swift#keystoneauth operator_roles=member \\
    [filter:token] paste.filter_factory=keystonemiddleware.auth_token:filter_factory auth_type=password \\
    auth_url=http://{SERVER}:5000/v3 username=admin password=admin project_name=admin \\
    user_domain_id=default project_domain_id=default > proxy-server.conf
for kind in object container account proxy; do systemd-run --unit=$kind swift-$kind-server $PWD/$kind-server.conf; done
for port in 5000 8000; do curl -s --noproxy '*' --retry 60 --retry-delay 1 --retry-connrefused {SERVER}:$port; done

python3 - <<'END'
from keystoneauth1 import identity, session
from keystoneclient.v3.client import Client

def signed_in(user):
    scope = dict(project_name="admin", user_domain_id="default", project_domain_id="default")
    login = identity.Password("http://{SERVER}:5000/v3", username=user, password=user, **scope)
    return Client(session=session.Session(login), interface="public")

admin = signed_in("admin")
swift = admin.services.create("swift", "object-store")
admin.endpoints.create(swift, "http://{SERVER}:8000/v1/AUTH_%(project_id)s", "public", "one")
keeper = admin.users.create("keeper", password="keeper")
admin.roles.grant(admin.roles.find(name="member"), user=keeper, project=admin.session.get_project_id())
made = signed_in("keeper").application_credentials.create("backup", secret={LOGINS["credential-secret"]!r})
open("/root/credential-id", "w").write(made.id)
END
"""


def set_up(lab, keys):
    """`keys` is an empty folder. Swift is ready once the host has /root/credential-id."""
    for name in ("host_key", "other_key", "keeper"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", keys / name], check=True)
    # Not the platform's CA, which the hosts trust anyway.
    request = f"req -x509 -newkey rsa:2048 -nodes -subj /CN=store -addext subjectAltName=DNS:{SERVER}"
    subprocess.run(
        ["openssl", *request.split(), "-out", keys / "public.crt", "-keyout", keys / "private.key"], check=True
    )
    (lab.folder / "store.pem").write_bytes((keys / "public.crt").read_bytes())
    conda.install(conda.resolve(["rclone>=1.70", "minio-server"], cache_folder()), keys / "conda", "/", cache_folder())
    files = {
        **{
            f"/root/{name}": (keys / name).read_bytes()
            for name in ("host_key", "keeper.pub", "public.crt", "private.key")
        },
        **{f"/etc/systemd/system/{name}.service": _unit(*unit).encode() for name, unit in _UNITS.items()},
        "/root/swift.sh": _SWIFT.encode(),
        **{f"/usr/local/bin/{name}": (keys / "conda/bin" / name).read_bytes() for name in ("rclone", "minio")},
    }
    for path, content in files.items():
        subprocess.run(lab.command("ssh", "store", "--", f"cat > {path}"), input=content, check=True)
    lab.ssh("store", _SET_UP)
    for name, value in {**LOGINS, "ssh-key": (keys / "keeper").read_text()}.items():
        lab.dmsctl("secret set", f"backup/{name}", stdin=value)


def _unit(command, variables):
    settings = shlex.join(f"{name}={value}" for name, value in {**_SHARED, **variables}.items())
    return f"[Service]\nExecStart={command}\nEnvironment={settings}\n"
