"""The services' configuration files."""

import base64
import configparser
import secrets
import shutil

from tests.cloud.layout import AUTH_URL, CONFIGURATION, DATABASE_SOCKET, PORTS, PRIVATE, REGION, login


def configuration_file(service):
    return CONFIGURATION / service / ("glance-api.conf" if service == "glance" else f"{service}.conf")


def database_url(name):
    return f"mysql+pymysql://root@localhost/{name}?unix_socket={DATABASE_SOCKET}"


def write_configuration(environment, admin_password):
    account = {"auth_type": "password", "region_name": REGION, **login("admin", admin_password)}
    for service in PORTS:
        folder, state = CONFIGURATION / service, PRIVATE / service
        folder.mkdir(parents=True)
        state.mkdir()
        for shipped in ("api-paste.ini", "glance-api-paste.ini", "resource_filters.json"):
            if (file := environment / "etc" / service / shipped).exists():
                shutil.copy(file, folder)
        settings = configparser.ConfigParser(interpolation=None)
        settings.read_dict(_every_service(service, state, account))
        settings.read_dict(_OWN_SETTINGS[service](folder, state, account))
        with configuration_file(service).open("w") as file:
            settings.write(file)
    _make_keystone_keys()
    _register_mechanism_driver()


def _every_service(service, state, account):
    return {
        # fake:/ is oslo.messaging's transport within one process.
        "DEFAULT": {"transport_url": "fake:/", "state_path": state, "host": "test-cloud", "my_ip": "127.0.0.1"},
        "database": {"connection": database_url(service)},
        "oslo_concurrency": {"lock_path": state},
        "oslo_messaging_notifications": {"driver": "noop"},
        "keystone_authtoken": {
            **account,
            "www_authenticate_uri": AUTH_URL,
            "interface": "public",
            "service_token_roles_required": True,
        },
    }


def _keystone(folder, state, account):
    keys = {"key_repository": state / "keys"}
    return {
        "fernet_tokens": keys,
        "fernet_receipts": keys,
        "credential": keys,
        "identity": {"password_hash_rounds": 4},
        "cache": {"enabled": True, "backend": "oslo_cache.dict"},
    }


def _placement(folder, state, account):
    return {"placement_database": {"connection": database_url("placement")}}


def _glance(folder, state, account):
    return {
        "DEFAULT": {
            "enabled_backends": "file:file",
            "enabled_import_methods": "[]",
            "image_cache_dir": state / "cache",
        },
        "paste_deploy": {"flavor": "keystone", "config_file": folder / "glance-api-paste.ini"},
        "glance_store": {"default_backend": "file"},
        "file": {"filesystem_store_datadir": state / "images"},
        "os_glance_staging_store": {"filesystem_store_datadir": state / "staging"},
        "os_glance_tasks_store": {"filesystem_store_datadir": state / "tasks"},
    }


def _neutron(folder, state, account):
    return {
        "DEFAULT": {
            "core_plugin": "ml2",
            "service_plugins": "router",
            "api_paste_config": folder / "api-paste.ini",
            # There are no agents to schedule for or to tell.
            "rpc_workers": 0,
            "dhcp_agent_notification": False,
            "network_auto_schedule": False,
            "router_auto_schedule": False,
            "notify_nova_on_port_status_changes": False,
        },
        "ml2": {
            "type_drivers": "flat,vxlan",
            "project_network_types": "vxlan",
            "mechanism_drivers": "test_cloud",
            "extension_drivers": "port_security",
        },
        "ml2_type_vxlan": {"vni_ranges": "1:100"},
        "quotas": {"quota_security_group": 100, "quota_security_group_rule": 1000},
        "nova": account,
        "placement": account,
    }


def _cinder(folder, state, account):
    return {
        "DEFAULT": {
            "enabled_backends": "files",
            "api_paste_config": folder / "api-paste.ini",
            "resource_query_filters_file": folder / "resource_filters.json",
            "scheduler_driver_init_wait_time": 1,
            "default_volume_type": "standard",
            "quota_volumes": 60,
            "quota_gigabytes": 200_000,
        },
        "files": {"volume_driver": "tests.cloud.services.cinder_driver.SparseFiles"},
        "nova": account,
        "service_user": {**account, "send_service_user_token": True},
    }


def _nova(folder, state, account):
    return {
        "DEFAULT": {
            "compute_driver": "test_cloud.Guests",
            "allow_resize_to_same_host": True,
            "sync_power_state_interval": 60,
            "block_device_allocate_retries_interval": 1,
        },
        "api": {"response_validation": "ignore"},  # a check for Nova's developers, and slow
        "api_database": {"connection": database_url("nova_api")},
        "quota": {"instances": 30, "cores": 240, "ram": 30 * 16384, "server_groups": 30, "server_group_members": 30},
        "vnc": {"enabled": False},
        "notifications": {"notification_format": "unversioned"},
        "cinder": account,
        "neutron": account,
        "placement": account,
        "service_user": {**account, "send_service_user_token": True},
    }


_OWN_SETTINGS = {
    "keystone": _keystone,
    "placement": _placement,
    "glance": _glance,
    "neutron": _neutron,
    "cinder": _cinder,
    "nova": _nova,
}


def _make_keystone_keys():
    """Do what `keystone-manage fernet_setup` does, without the seconds that it takes to start."""
    keys = PRIVATE / "keystone/keys"
    keys.mkdir(mode=0o700)
    for index in "01":
        (keys / index).write_bytes(base64.urlsafe_b64encode(secrets.token_bytes(32)))


def _register_mechanism_driver():
    """Neutron finds one only as an entry point, so describe a package on the services' Python path."""
    package = CONFIGURATION / "test_cloud-0.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: test-cloud\nVersion: 0\n")
    (package / "entry_points.txt").write_text(
        "[neutron.ml2.mechanism_drivers]\ntest_cloud = tests.cloud.services.neutron_driver:BindEveryPort\n"
    )
