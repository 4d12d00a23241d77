"""Runs commands in a guest, for the host.

    remote.py serve FILE                         in the guest
    remote.py call FILE [--stdin] COMMAND...     on the host; exits as the command does

FILE holds a port and a secret: other users of the host can reach the port too. A request is a line of JSON and then the
command's input. The answer is frames of a channel, a length and bytes, where the last one's length is the exit status.
"""

import hmac
import json
import os
import select
import signal
import socket
import struct
import sys

FRAME = struct.Struct("!BI")
EXITED, STDOUT, STDERR = 0, 1, 2
UNREACHABLE = 125


def read_request(connection):
    line = b""
    while not line.endswith(b"\n"):
        ahead = connection.recv(65536, socket.MSG_PEEK)
        if not ahead:
            raise EOFError
        line += connection.recv(ahead.find(b"\n") + 1 or len(ahead))
    return json.loads(line)


def answer(connection, secret):
    request = read_request(connection)
    if not hmac.compare_digest(request["secret"], secret):
        return
    (out, out_end), (err, err_end) = os.pipe(), os.pipe()
    streams = [(os.POSIX_SPAWN_DUP2, fd, number) for number, fd in enumerate((connection.fileno(), out_end, err_end))]
    command = ["/usr/bin/env", "--", *request["command"]]
    child = os.posix_spawn(command[0], command, os.environ, file_actions=streams, setsigdef=[signal.SIGPIPE])
    os.close(out_end)
    os.close(err_end)
    channels = {out: STDOUT, err: STDERR}
    while channels:
        for fd in select.select(channels, [], [])[0]:
            if data := os.read(fd, 65536):
                connection.sendall(FRAME.pack(channels[fd], len(data)) + data)
            else:
                del channels[fd]
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    connection.sendall(FRAME.pack(EXITED, status if status >= 0 else 128 - status))
    # Closing with input unread would reset the connection, and lose the answer.
    while connection.recv(65536):
        pass


def serve(port, secret):
    listener = socket.create_server(("10.96.0.4", port))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        with listener.accept()[0] as connection:
            if os.fork() == 0:
                try:
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    answer(connection, secret)
                finally:
                    os._exit(0)


def call(port, secret, command):
    has_input = command[0] == "--stdin"
    request = json.dumps({"secret": secret, "command": command[has_input:]}).encode() + b"\n"
    connection = socket.create_connection(("127.0.0.1", port))
    connection.sendall(request + (sys.stdin.buffer.read() if has_input else b""))
    connection.shutdown(socket.SHUT_WR)
    frames = connection.makefile("rb")
    while len(header := frames.read(FRAME.size)) == FRAME.size:
        channel, length = FRAME.unpack(header)
        if channel == EXITED:
            return length
        output = (sys.stdout if channel == STDOUT else sys.stderr).buffer
        output.write(frames.read(length))
        output.flush()
    raise ConnectionError("it hung up")


def main(role, path, *command):
    with open(path) as file:
        port, secret = file.read().split()
    if role == "serve":
        return serve(int(port), secret)
    try:
        return call(int(port), secret, command)
    except ConnectionError as error:
        print(f"no answer from the guest: {error}", file=sys.stderr)
        return UNREACHABLE


sys.exit(main(*sys.argv[1:]))
