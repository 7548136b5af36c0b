"""One OpenStack project in one process: its API, and the services behind it.

Imports are late because each project reads its configuration, or picks a threading model, as it is imported.
"""

import os
import sys
from importlib import import_module

from cheroot.wsgi import Server
from tests.cloud.configuration import configuration_file
from tests.cloud.layout import PORTS
from tests.cloud.services.front import Front


def load_nova():
    from nova.wsgi.osapi_compute import application

    # isort: split
    from nova import context, service
    from nova.compute.rpcapi import RPC_TOPIC_ALT
    from nova.objects.host_mapping import discover_hosts

    # Nova looks for drivers only in its own package.
    sys.modules["nova.virt.test_cloud"] = import_module("tests.cloud.services.nova_driver")
    service.Service.create(binary="nova-conductor", topic="conductor").start()
    service.Service.create(binary="nova-scheduler", topic="scheduler").start()
    service.Service.create(binary="nova-compute", topic="compute", topic_alt=RPC_TOPIC_ALT).start()
    discover_hosts(context.get_admin_context(), by_service=True)
    return application


def load_cinder():
    sys.argv += ["--config-file", str(configuration_file("cinder"))]
    import_module("cinder.monkey_patch").patch("threading")
    from cinder.wsgi.api import application

    # isort: split
    from cinder.service import Service

    Service.create(binary="cinder-scheduler").start()
    Service.create(binary="cinder-volume", host="test-cloud@files", service_name="files", coordination=True).start()
    return application


def load_neutron():
    from oslo_service import backend

    backend.init_backend(backend.BackendType.THREADING)
    os.environ["OS_NEUTRON_CONFIG_FILES"] = configuration_file("neutron").name
    from neutron.wsgi.api import application

    # isort: split
    from neutron import policy
    from tests.cloud.services.neutron_agent import Agent

    policy.init()  # left to the first requests, it races, and a reply may lack the external network
    return Agent().watching(application)


def main(service):
    sys.argv = [service]
    os.environ[f"OS_{service.upper()}_CONFIG_DIR"] = str(configuration_file(service).parent)
    load = {"nova": load_nova, "cinder": load_cinder, "neutron": load_neutron}.get(service)
    application = load() if load else import_module(f"{service}.wsgi.api").application
    # Idle connections stay open, or a client's pool could pick one just as it closes.
    server = Server(
        ("127.0.0.1", PORTS[service]), Front(service, application), numthreads=32, request_queue_size=128, timeout=3600
    )
    server.keep_alive_conn_limit = 500
    server.start()


if __name__ == "__main__":
    main(sys.argv[1])
