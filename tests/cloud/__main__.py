"""python -m tests.cloud up|down|enter"""

import argparse
import os
import sys
from pathlib import Path

from tests.cloud import client, installation
from tests.cloud.layout import AUTH_URL, OPERATOR, OUTSIDERS, REPOSITORY

from dmsctl.errors import Failure


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.cloud", description="The test cloud.")
    verbs = parser.add_subparsers(dest="verb", required=True)
    up = verbs.add_parser("up", help="start it, and write clouds.yaml and ssh_config into each folder")
    down = verbs.add_parser("down", help="remove it with all that it holds, and clouds.yaml")
    for verb in (up, down):
        verb.add_argument("folders", nargs="*", type=Path, default=[REPOSITORY / "inventories/lab-cloud"])
    enter = verbs.add_parser("enter", help="run a program outside the cloud, where floating IPs can be reached")
    enter.add_argument("--from", dest="source", choices=OUTSIDERS, default=OPERATOR)
    enter.add_argument("command", nargs="+")
    return parser.parse_args()


def main(arguments):
    if arguments.verb == "up":
        client.up(*arguments.folders)
        installation.link_openstack_command()
        print(f"The test cloud is up at {AUTH_URL}. Try:")
        print(
            f"  OS_CLIENT_CONFIG_FILE={arguments.folders[0]}/clouds.yaml .venv/bin/openstack --os-cloud lab server list"
        )
    elif arguments.verb == "down":
        client.down(*arguments.folders)
    else:
        command = [*client.enter_prefix(arguments.source), *arguments.command]
        os.execv(command[0], command)


if __name__ == "__main__":
    try:
        main(parse_arguments())
    except Failure as failure:
        sys.exit(str(failure))
