"""Stands in for Neutron's agents: after each change, tells the supervisor what the network should be.

It reads the database, because listing everything through the API after each write would take most of a core.
"""

import threading
import time
import traceback

import pymysql
from tests.cloud.layout import CLOUD, DATABASE_SOCKET

from dmsctl.lab.client import request

_QUERIES = {
    "ports": """
        SELECT ports.id, ports.network_id AS network, mac_address AS mac, device_owner AS owner, device_id AS device,
            ip_address AS address, cidr, gateway_ip AS gateway, COALESCE(port_security_enabled, TRUE) AS filtered,
            (SELECT GROUP_CONCAT(security_group_id) FROM securitygroupportbindings WHERE port_id = ports.id) AS `groups`
        FROM ports
        JOIN ipallocations ON ipallocations.port_id = ports.id
        JOIN subnets ON subnets.id = subnet_id AND ip_version = 4
        LEFT JOIN portsecuritybindings ON portsecuritybindings.port_id = ports.id
        ORDER BY ports.id""",
    "rules": """
        SELECT security_group_id AS `group`, direction, protocol, port_range_min AS first, port_range_max AS last,
            remote_ip_prefix AS remote_prefix, remote_group_id AS remote_group
        FROM securitygrouprules WHERE ethertype = 'IPv4' AND remote_address_group_id IS NULL ORDER BY id""",
    "floating_ips": """
        SELECT floating_ip_address AS address, fixed_ip_address AS fixed_address, router_id AS router
        FROM floatingips WHERE fixed_ip_address IS NOT NULL ORDER BY id""",
}


class Agent:
    def __init__(self):
        self._changed = threading.Event()
        threading.Thread(target=self._follow, daemon=True).start()

    def watching(self, application):
        def watched(environ, start_response):
            is_write = environ["REQUEST_METHOD"] != "GET"
            try:
                return application(environ, start_response)
            finally:
                if is_write:
                    self._changed.set()

        return watched

    def _follow(self):
        while self._changed.wait():
            time.sleep(0.1)  # writes come in bursts
            self._changed.clear()
            try:
                _synchronize()
            except Exception:
                traceback.print_exc()
                time.sleep(1)
                self._changed.set()


def _synchronize():
    with pymysql.connect(unix_socket=str(DATABASE_SOCKET), user="root", database="neutron") as database:
        cursor, tables = database.cursor(pymysql.cursors.DictCursor), {}
        for name, query in _QUERIES.items():  # in one transaction, so the tables agree
            cursor.execute(query)
            tables[name] = cursor.fetchall()
        for port in tables["ports"]:
            port["groups"] = port["groups"].split(",") if port["groups"] else []
        request(CLOUD, "rewire", **tables)
        _report_status(cursor, wired={floating_ip["address"] for floating_ip in tables["floating_ips"]})


def _report_status(cursor, wired):
    cursor.execute("SELECT id, floating_ip_address AS address, status FROM floatingips")
    for floating_ip in cursor.fetchall():
        if (status := "ACTIVE" if floating_ip["address"] in wired else "DOWN") != floating_ip["status"]:
            cursor.execute("UPDATE floatingips SET status = %s WHERE id = %s", (status, floating_ip["id"]))
            cursor.connection.commit()  # holding one row at a time, we cannot deadlock with Neutron
