"""Serves a folder on the loopback address, as a private server or a storage bucket would.

It is a process of its own, because QGIS holds Python's lock while it opens a layer.
"""

import re
import sys
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

PASSWORD, SIGNATURE, KEY = "hunter2pass", "c2lnbmVk/dGFpbA.bW9yZQ", "madeupkeyid"
ACCEPTED = (b64encode(f"ann:{PASSWORD}".encode()).decode(), SIGNATURE, KEY)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        file = Path(sys.argv[1], Path(urlsplit(self.path).path).name)
        shown = self.path + self.headers.get("Authorization", "")
        allowed = any(secret in shown for secret in ACCEPTED)
        if not (allowed and file.is_file()):
            self.send_response(404 if allowed else 401)
            self.send_header("WWW-Authenticate", 'Basic realm="tests"')
            self.send_header("Content-Length", "0")
            return self.end_headers()
        whole = body = file.read_bytes()
        part = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        self.send_response(206 if part else 200)
        if part:
            body = whole[(start := int(part[1])) : int(part[2]) + 1]
            self.send_header("Content-Range", f"bytes {start}-{start + len(body) - 1}/{len(whole)}")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Accept-Ranges", "bytes")
        self.end_headers()
        return self.wfile.write(body if self.command == "GET" else b"")

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()
