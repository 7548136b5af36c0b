"""SSH's ProxyCommand for a lab: hands ssh a connection that the supervisor made inside the lab."""

import json
import socket
import sys


def main(control_socket: str, address: str, port: str) -> None:
    with socket.socket(socket.AF_UNIX) as control:
        try:
            control.connect(control_socket)
        except OSError:
            sys.exit("The lab or test cloud is not running.")
        control.sendall(json.dumps({"verb": "dial", "address": address, "port": int(port)}).encode() + b"\n")
        connections = socket.recv_fds(control, 1, 1)[1]
    if not connections:
        sys.exit(f"{address} does not answer.")
    socket.send_fds(socket.socket(fileno=1), [b"\0"], connections)


if __name__ == "__main__":
    main(*sys.argv[1:])
