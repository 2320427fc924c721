"""A proxy before an S3 server, which notes requests and spoils those that it is told to."""

import http.client
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HARMS = ("500", "503", "hang up", "cut short", "lose the answer")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        harm = self.server.harm(self.command, self.path)
        self.server.harmed += harm is not None
        if harm in ("500", "503"):
            self.answer(int(harm), [("Content-Length", "0")], b"")
            return
        self.close_connection = harm is not None
        if harm == "hang up":
            return
        upstream = http.client.HTTPConnection("127.0.0.1", self.server.upstream)
        upstream.request(self.command, self.path, body, dict(self.headers))
        response = upstream.getresponse()
        content = response.read()
        upstream.close()
        self.server.seen.append((self.command, self.path, self.headers["Range"], len(content)))
        headers = [each for each in response.getheaders() if each[0] != "Transfer-Encoding"]
        if response.getheader("Content-Length") is None:
            headers.append(("Content-Length", str(len(content))))
        if harm != "lose the answer":
            self.answer(response.status, headers, content[: len(content) // 2] if harm else content)

    do_GET = do_PUT = do_HEAD = do_POST = do_DELETE = relay

    def answer(self, status, headers, content):
        self.send_response_only(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)


@contextmanager
def proxy(upstream):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.upstream, server.seen, server.harmed = upstream, [], 0
        server.harm = lambda method, path: None
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
