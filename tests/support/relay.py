"""A loopback relay in front of a test's own service, which can go down and come back."""

import socket
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from pytest_orcha_golden.sandbox.postgres import PORT, USER, socket_folder


class Relay:
    def __init__(self, family, target):
        self._family, self._target = family, target
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.connections = 0
        self.refused = 0
        self.sent = bytearray()  # all that clients have sent
        self.on_send = lambda data: None  # called before the data is passed on
        self.loses_answer = lambda data: False  # if true, the connection is cut in place of the answer
        self._down = False
        self._open = []
        threading.Thread(target=self._accept, daemon=True).start()

    def go_down(self):
        self._down = True
        for connection in self._open:
            _hang_up(connection)

    def come_back(self):
        self._down = False

    def close(self):
        self.go_down()
        _hang_up(self._listener)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                if self._down:
                    self.refused += 1
                    client.close()
                    continue
                self.connections += 1
                server = socket.socket(self._family)
                server.connect(self._target)
                self._open += [client, server]
                threading.Thread(target=self._pump, args=(client, server, True), daemon=True).start()
                threading.Thread(target=self._pump, args=(server, client, False), daemon=True).start()

    def _pump(self, source, sink, from_client):
        with source, suppress(OSError):
            while data := source.recv(1 << 16):
                if from_client:
                    self.sent += data
                    self.on_send(data)
                elif self.loses_answer(data):
                    break
                sink.sendall(data)
        _hang_up(sink)


def _hang_up(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


@contextmanager
def relayed(stack):
    """The database's relay, AWS's relay, and the pipeline settings that go through them."""
    database = Relay(socket.AF_UNIX, f"{socket_folder(Path(stack.address.folder))}/.s.PGSQL.{PORT}")
    aws = Relay(socket.AF_INET, ("127.0.0.1", urlsplit(stack.address.endpoint).port))
    settings = {
        "database": f"postgresql://{USER}@127.0.0.1:{database.port}/postgres?sslmode=disable",
        "endpoint": f"http://127.0.0.1:{aws.port}",
    }
    try:
        yield database, aws, settings
    finally:
        database.close()
        aws.close()


def closed_port():
    """A bound socket that does not listen: its port refuses connections, and no other service can take it."""
    unused = socket.socket()
    unused.bind(("127.0.0.1", 0))
    return unused
