"""An SSH server on loopback whose host key a test can change. It runs no command, and only notes logins."""

import contextlib
import select
import socket
import threading

import paramiko


class SshServer(paramiko.ServerInterface):
    def __init__(self, client_key):
        self.client_key = client_key
        self.logins = []
        self.forwarded = []
        self.logins_to_refuse = 0
        self.change_key()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]

    def change_key(self):
        self.host_key = paramiko.ECDSAKey.generate()

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=self._listener.accept()[:1], daemon=True).start()

    def _serve(self, connection):
        if self.logins_to_refuse:
            self.logins_to_refuse -= 1
            connection.close()
            return
        with (
            paramiko.Transport(connection) as transport,
            contextlib.suppress(EOFError, OSError, paramiko.SSHException),
        ):
            transport.add_server_key(self.host_key)
            transport.start_server(server=self)
            while transport.is_active():
                channel = transport.accept(0.1)
                if channel and self.forwarded:
                    self._forward(channel, self.forwarded[-1])
                elif channel:
                    transport.join()

    @staticmethod
    def _forward(channel, port):
        with channel, socket.create_connection(("127.0.0.1", port)) as onward:
            while True:
                for source in select.select([channel, onward], [], [])[0]:
                    if not (data := source.recv(65536)):
                        return
                    (onward if source is channel else channel).sendall(data)

    def get_allowed_auths(self, username):
        return "publickey"

    def check_auth_publickey(self, username, key):
        return paramiko.AUTH_SUCCESSFUL if key == self.client_key else paramiko.AUTH_FAILED

    def check_channel_request(self, kind, chanid):
        return paramiko.OPEN_SUCCEEDED

    def check_channel_pty_request(self, *_):
        return True

    def check_channel_direct_tcpip_request(self, chanid, origin, destination):
        self.forwarded.append(destination[1])
        return paramiko.OPEN_SUCCEEDED

    def check_channel_exec_request(self, channel, command):
        self.logins.append(channel.get_transport().get_username())
        channel.send_exit_status(0)
        # Closing at once would overtake the answer to this request.
        threading.Timer(0.2, channel.close).start()
        return True
