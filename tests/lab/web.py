"""The little HTTP server behind `checkout`, `pricing` and the control plane. Run by itself, it is `pricing`."""

import sys
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HOST = "127.0.0.1"


def serve(port, answer):
    """`answer` takes a path, and gives a status and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = answer(self.path)
            with suppress(ConnectionError):  # a scrape that gave up
                self.send_response(status)
                self.send_header("Content-Type", "text/plain; version=0.0.4")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    return Server((HOST, port), Handler)


if __name__ == "__main__":
    time.sleep(float(sys.argv[2]))  # warming up
    serve(int(sys.argv[1]), lambda _: (200, b"9.99")).serve_forever()
