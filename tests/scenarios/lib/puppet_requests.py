"""The puppet's requests to its gateway. A target is ROUTE/PATH, or a whole URL."""

import _socket as socket
import posix

kept = {}


def variable(name):
    return posix.environ.get(name.encode(), b"unset").decode()


def begin(name, method, target, body=""):
    """Sends a request, and leaves its reply for `status`. The body `*N` stands for N bytes."""
    url = target if target.startswith("http://") else f"{variable('AGENTMON_GATEWAY')}/{target}"
    authority, _, path = url.removeprefix("http://").partition("/")
    content = b"x" * int(body[1:]) if body.startswith("*") else body.replace("\\x1b", "\x1b").encode()
    kind = "application/json" if body.startswith("{") else "text/plain"
    peer = kept[name] = socket.socket()
    peer.connect((b"127.0.0.1", int(authority.partition(":")[2])))
    head = f"{method} /{path} HTTP/1.1\r\nHost: {authority}\r\nConnection: close\r\nContent-Type: {kind}\r\n"
    peer.sendall(f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content)


def drain(peer):
    reply = b""
    try:
        while part := peer.recv(65536):
            reply += part
    except ConnectionResetError:
        pass
    peer.close()
    return reply


def status(name):
    """Reads to the end. Gives the status, with the reason of a refusal; or `closed` if none was left to read."""
    reply = drain(kept.pop(name))
    reason = reply.partition(b'"code":"')[2].partition(b'"')[0]
    return (reply[9:13] + reason).decode().strip() if reply.startswith(b"HTTP/") else "closed"


def flowing(name):
    """Waits for an event that was sent after this was asked."""
    peer = kept[name]
    peer.recv(65536)
    return "ok" if peer.recv(65536) else "closed"


def request(*arguments):
    try:
        begin("", *arguments)
    except (BrokenPipeError, ConnectionResetError):
        pass
    return status("")


def reply_body(*arguments):
    """Gives the body of the reply, which has no line break."""
    begin("", *arguments)
    head, _, body = drain(kept.pop("")).partition(b"\r\n\r\n")
    return (b"".join(body.split(b"\r\n")[1::2]) if b"chunked" in head else body).decode()


def squat(port):
    listener = kept["squatter"] = socket.socket()
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    listener.bind((b"127.0.0.1", int(port)))
    listener.listen()


ACTIONS = {
    "http": request,
    "http-body": reply_body,
    "http-begin": begin,
    "http-status": status,
    "http-flowing": flowing,
    "http-leave": lambda name: kept.pop(name).close(),
    "http-variable": variable,
    "http-squat": squat,
}
