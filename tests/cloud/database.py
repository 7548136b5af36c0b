"""MariaDB, on a Unix socket that only root can reach. Migrations are slow, so their result is cached."""

import hashlib
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.cloud.configuration import configuration_file, database_url
from tests.cloud.layout import DATABASE_SOCKET, PRIVATE
from tests.cloud.programs import Program

from dmsctl.lab.state import CACHE
from dmsctl.process import run

_DATA = PRIVATE / "mariadb"
_DATABASES = ("keystone", "placement", "glance", "neutron", "cinder", "nova", "nova_api", "nova_cell0")
_MIGRATIONS = {
    "neutron": ("neutron-db-manage", ["upgrade heads"]),
    "nova": (
        "nova-manage",
        [
            "api_db sync",
            f"cell_v2 map_cell0 --database_connection {database_url('nova_cell0')}",
            "cell_v2 create_cell --name cell1",
            "db sync",
        ],
    ),
    "cinder": ("cinder-manage", ["db sync"]),
    "keystone": ("keystone-manage", ["db_sync"]),
    "glance": ("glance-manage", ["db sync"]),
    "placement": ("placement-manage", ["db sync"]),
}


def start_database(environment):
    recipe = (environment.name, run("mariadbd", "--no-defaults", "--version"), Path(__file__).read_text(), _MIGRATIONS)
    migrated = CACHE / f"test-cloud-database-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:8]}"
    if migrated.exists():
        shutil.copytree(migrated, _DATA)
    else:
        _migrate(environment)
        CACHE.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = migrated.with_suffix(".partial")
        shutil.rmtree(draft, ignore_errors=True)
        shutil.copytree(_DATA, draft)
        draft.rename(migrated)
    return _start_server()


def _migrate(environment):
    def migrate(service):
        name, steps = _MIGRATIONS[service]
        for step in steps:
            command = [environment / "bin" / name, "--config-file", configuration_file(service), *step.split()]
            Program(name, *command).finish()

    for database in _DATABASES:
        (_DATA / database).mkdir(parents=True)  # to MariaDB, each folder is a database
    server = _start_server()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(migrate, _MIGRATIONS))
    server.stop()


def _start_server():
    server = Program(
        "mariadb",
        *("mariadbd", "--no-defaults", "--user=root", f"--datadir={_DATA}", f"--socket={DATABASE_SOCKET}"),
        *("--skip-networking", "--skip-grant-tables", "--character-set-server=utf8mb3", "--max-connections=500"),
        # The data does not outlive the process, so it need not survive a crash.
        *("--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=0", "--debug-no-sync"),
        *("--innodb-log-file-size=16M", "--innodb-file-per-table=0"),
    )
    server.wait_until(DATABASE_SOCKET.exists)
    return server
