"""Counts Firestore's calls on the wire, where none can be missed."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

PREFACE, FRAME_HEAD, HEADERS = 24, 9, 1  # Of HTTP/2. A gRPC client opens each call with one HEADERS frame.


class _Relay(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        with socket.create_connection(self.server.emulator) as emulator, suppress(OSError):
            emulator.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._pass_back, args=[emulator], daemon=True).start()
            emulator.sendall(self.rfile.read(PREFACE))
            while head := self.rfile.read(FRAME_HEAD):
                self.server.calls += head[3] == HEADERS
                emulator.sendall(head + self.rfile.read(int.from_bytes(head[:3])))

    def _pass_back(self, emulator):
        with suppress(OSError):
            while data := emulator.recv(65536):
                self.request.sendall(data)


@contextmanager
def counting(address):
    """Yields a relay to the emulator at `address`, with its own `address` and the `calls` that it has passed on."""
    host, port = address.split(":")
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Relay) as relay:
        relay.daemon_threads, relay.emulator, relay.calls = True, (host, int(port)), 0
        relay.address = f"127.0.0.1:{relay.server_address[1]}"
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()
