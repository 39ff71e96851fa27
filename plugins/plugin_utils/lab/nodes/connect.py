"""ssh's ProxyCommand, run as a script inside the hub.

It hands the connected socket to ssh and ends, so no process copies the traffic.
"""

import socket
import sys

if __name__ == "__main__":
    host, port = sys.argv[1:]
    try:
        connection = socket.create_connection((host, int(port)))
    except OSError as problem:
        sys.exit(f"ssh: connect to host {host} port {port}: {problem.strerror}")
    socket.send_fds(socket.socket(fileno=sys.stdout.fileno()), [b"\0"], [connection.fileno()])
