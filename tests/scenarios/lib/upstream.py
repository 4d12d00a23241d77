"""An upstream for routes. It appends each request to the file named first, as one line, before it answers.

/status/N answers with that status, and /stream sends events until its client leaves. /messages answers with the
request's body, and /issue with a JWT.
"""

import _socket as socket
import _thread
import sys
import time

ISSUED = b'{"requestState":"eyJhbGciOiJub25lIn0.e30.aXNzdWVk"}'


def serve(descriptor):
    peer = socket.socket(fileno=descriptor)
    with open(descriptor, "rb", closefd=False) as reader:
        while line := reader.readline():
            method, target, _ = line.decode().split()
            headers = dict(header.decode().strip().split(": ", 1) for header in iter(reader.readline, b"\r\n"))
            headers = {name.lower(): value for name, value in headers.items()}
            body = reader.read(int(headers.get("content-length", 0)))
            key = headers.get("x-api-key", headers.get("authorization", "none"))
            with open(sys.argv[1], "ab") as log:
                log.write(f"<{method} {target} key={key} body=".encode() + body[:200] + b">\n")
            if target.endswith("/stream"):
                return stream(peer)
            status = target.rpartition("/status/")[2] if "/status/" in target else "200"
            answer = {"messages": body, "issue": ISSUED}.get(target.rpartition("/")[2], b"hi")
            peer.sendall(f"HTTP/1.1 {status} X\r\nContent-Length: {len(answer)}\r\n\r\n".encode() + answer)


def stream(peer):
    try:
        peer.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
        while True:
            peer.sendall(b"data: more\n\n")
            time.sleep(0.1)
    except OSError:
        pass


listener = socket.socket()
listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
listener.bind((b"10.99.1.1", 8700))
listener.listen()
open(sys.argv[1], "w").close()
while True:
    _thread.start_new_thread(serve, listener._accept()[:1])
