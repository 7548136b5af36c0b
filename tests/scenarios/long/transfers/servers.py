"""A platform with NiFi, and a host that stands for a cluster and for the servers that data comes from."""

import subprocess
from pathlib import Path

from tests.scenarios.nifi_release import nifi_section

from dmsctl.artifacts import conda
from dmsctl.artifacts.catalog import cache_folder
from dmsctl.model.sections.components import LAB_NIFI

PLATFORM = """
domain: move.test
hosts:
  data: {services: [ckan, kerberos, namenode, datanode, hdfs-gateway], volume: 12 GB, memory: 2.75 GB}
  nifi: {services: [keycloak, nifi, vault], volume: 4 GB, memory: 2.75 GB}
  hpc: {}
ckan: {max_upload: 64 MB}
organizations: {wildfires: , urban-air: }
users:
  ana: {organizations: {wildfires: editor}}
  bence: {organizations: {urban-air: editor}}
  marta: {admin: true}
collections:
  weather: {write: wildfires, read: urban-air}
hpc:
  cluster-1: {host: hpc.move.test}
  behind: {host: localhost, port: 2222, host_key: HOST_KEY, jump: {host: hpc.move.test}}
  impostor: {host: hpc.move.test, host_key: OTHER_KEY}
sources:
  web: {url: "https://hpc.move.test/open/"}
  members: {url: "https://hpc.move.test/members", user: reader, read: wildfires}
  ftp: {url: "ftp://hpc.move.test/"}
  sftp: {url: "sftp://hpc.move.test:2222/srv/feeds", user: feeds, login: key, host_key: HOST_KEY}
  bucket: {url: "s3://feeds", endpoint: "http://hpc.move.test:9000", user: KEYID}
transfers:
  feed: {source: "source:web/feed/*.grib", target: "hdfs:/data/weather/feed", user: ana, every: 5 s, settle: 3 s}
  publish: {source: "hdfs:/data/weather/feed/*", target: "ckan:weather-feed", user: ana, every: 5 s}
"""
PASSWORD = 'it\'s "the" {{ source }}/secret&more'

_NGINX = """
user www-data; events {} http { access_log /var/log/nginx/access.log; server {
    listen 443 ssl; ssl_certificate /root/web.crt; ssl_certificate_key /root/web.key;
    location /open/ { alias /srv/feeds/; autoindex on; }
    location /open/slow/ { alias /srv/feeds/slow/; limit_rate $rate; }
    set $rate 0; if (-f /srv/crawl) { set $rate 1m; }
    location /members/ { alias /srv/feeds/; autoindex on; auth_basic in; auth_basic_user_file /etc/nginx/members; }
    location = /open/for-members.nc { return 302 /open/feed/?sign-in; }
    location = /open/elsewhere { return 302 http://data.move.test/; }
    location = /open/same-host { return 302 http://hpc.move.test:9000/; }
    location = /open/loopback { return 302 http://127.0.0.1:8470/; }
} }"""
_SET_UP = """set -e
apt-get update -qq; DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends nginx vsftpd </dev/null
useradd -m feeds; install -d -o feeds /home/feeds/.ssh; install -m 644 /root/feeds.pub /home/feeds/.ssh/authorized_keys
mkdir -p /srv/feeds/feed; chmod 600 /root/host_key; chmod +x /usr/local/bin/rclone
printf 'listen=YES\\nanonymous_enable=YES\\nanon_root=/srv/feeds\\nisolate=NO\\n' > /etc/vsftpd.conf
printf 'pasv_min_port=9001\\npasv_max_port=9099\\nisolate_network=NO\\nseccomp_sandbox=NO\\n' >> /etc/vsftpd.conf
cp /root/nginx.conf /etc/nginx/nginx.conf; systemctl restart nginx vsftpd
systemd-run -u second-sshd /usr/sbin/sshd -D -p 2222 -f /dev/null -h /root/host_key -o 'Subsystem sftp internal-sftp' \\
    -o 'ForceCommand internal-sftp' -o UsePAM=yes
systemd-run -u s3 -p EnvironmentFile=/root/s3 /usr/local/bin/rclone serve s3 --addr :9000 --dir-cache-time 0s /srv
"""
S3_SECRET = "s3/secret+key"
OPEN_PORTS = ["21/tcp", "443/tcp", "2222/tcp", "9000-9099/tcp"]


def set_up(lab, keys):
    """`keys` is an empty folder."""
    for name in ("host_key", "other_key", "feeds"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", keys / name], check=True)
    text = lab.file.read_text()
    for name in ("host_key", "other_key"):
        text = text.replace(name.upper(), (keys / f"{name}.pub").read_text().strip())
    lab.file.write_text(text)
    lab.set("nifi", nifi_section(version=LAB_NIFI))
    (lab.folder / "host_vars").mkdir()
    (lab.folder / "host_vars/hpc.yml").write_text(f"host_extra_ports: {OPEN_PORTS}")
    secrets = {"members/password": PASSWORD, "sftp/key": (keys / "feeds").read_text(), "bucket/password": S3_SECRET}
    for name, value in secrets.items():
        lab.dmsctl("secret set", f"sources/{name}", stdin=value)
    lab.dmsctl("apply")

    conda.install(conda.resolve(["rclone>=1.70"], cache_folder()), keys / "rclone", "/", cache_folder())
    files = {
        **{f"/root/{name}": (keys / name).read_bytes() for name in ("host_key", "feeds.pub")},
        **{
            f"/root/web.{end}": lab.secret(f"hosts/hpc/{name}").encode()
            for end, name in (("crt", "certificate"), ("key", "key"))
        },
        "/root/nginx.conf": _NGINX.encode(),
        "/root/s3": f"RCLONE_AUTH_KEY='\"KEYID,{S3_SECRET}\"'".encode(),
        "/etc/nginx/members": f"reader:{{PLAIN}}{PASSWORD}\n".encode(),
        "/usr/local/bin/rclone": (keys / "rclone/bin/rclone").read_bytes(),
    }
    for path, content in files.items():
        put = lab.command("ssh", "hpc", "--", f"mkdir -p {Path(path).parent}; cat > {path}")
        subprocess.run(put, input=content, check=True)
    lab.ssh("hpc", _SET_UP)
