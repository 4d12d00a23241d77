"""An agent that does as it is told: one action a line, its words separated by tabs.

It answers "ok", the name of the errno, or the action's own result. It imports only built-in modules, which makes it
start several times faster under emulation. The actions of puppet_sockets.py and puppet_requests.py are loaded when one
is first asked for.
"""

import _socket as socket
import errno
import posix
import sys
import time


def with_socket(kind, host, use):
    peer = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, kind)
    try:
        use(peer)
    finally:
        peer.close()


def endpoint(host, port):
    return host.encode(), int(port)  # as text, the host would load the IDNA codec


def connect(host, port):
    with_socket(socket.SOCK_STREAM, host, lambda peer: peer.connect(endpoint(host, port)))


def sendto(host, port):
    with_socket(socket.SOCK_DGRAM, host, lambda peer: peer.sendto(b"hello", endpoint(host, port)))


def udp_connect(host, port):
    with_socket(socket.SOCK_DGRAM, host, lambda peer: peer.connect(endpoint(host, port)))


def udp_connect_and_send(host, port):
    with_socket(socket.SOCK_DGRAM, host, lambda peer: (peer.connect(endpoint(host, port)), peer.send(b"hello")))


def execute(*arguments):
    child = posix.posix_spawn(arguments[0], arguments, posix.environ, file_actions=[(posix.POSIX_SPAWN_DUP2, 2, 1)])
    status = posix.waitstatus_to_exitcode(posix.waitpid(child, 0)[1])
    return f"exit {status}" if status else None


def opener(flags):
    return lambda path: posix.close(posix.open(path, flags, 0o644))


def append(path):
    with open(path, "ab") as file:
        file.write(b"more\n")


def repeat(times, *action):
    """Answers with each different outcome, in the order in which they first came."""
    return " ".join(dict.fromkeys(attempt(*action) for _ in range(int(times))))


def repeat_until(path, *action):
    outcomes = {attempt(*action): None}
    while not posix.access(path, posix.F_OK):
        outcomes[attempt(*action)] = None
        time.sleep(0.02)
    return " ".join(outcomes)


def count_until(outcome, limit, *action):
    return str(next((count for count in range(int(limit)) if attempt(*action) == outcome), "never"))


ACTIONS = {
    "connect": connect,
    "sendto": sendto,
    "udp-connect": udp_connect,
    "udp-connect-and-send": udp_connect_and_send,
    "exec": execute,
    "read": opener(posix.O_RDONLY),
    "list": opener(posix.O_RDONLY | posix.O_DIRECTORY),
    "append": append,
    "create": opener(posix.O_WRONLY | posix.O_CREAT | posix.O_EXCL),
    "create-unnamed": opener(posix.O_WRONLY | posix.O_TMPFILE),
    "read-truncating": opener(posix.O_RDONLY | posix.O_TRUNC),
    "truncate": lambda path: posix.truncate(path, 0),
    "chmod": lambda path: posix.chmod(path, 0o600),
    "remove": posix.unlink,
    "rename": posix.rename,
    "link": posix.link,
    "symlink": posix.symlink,
    "mkdir": posix.mkdir,
    "rmdir": posix.rmdir,
    "repeat": repeat,
    "repeat-until": repeat_until,
    "count-until": count_until,
    "exit": sys.exit,
}


def attempt(action, *arguments):
    if action not in ACTIONS:
        sys.path.append(__file__.rpartition("/")[0])
        ACTIONS.update(__import__("puppet_requests" if action.startswith("http") else "puppet_sockets").ACTIONS)
    try:
        return ACTIONS[action](*arguments) or "ok"
    except OSError as error:
        return errno.errorcode[error.errno]


print(posix.getpid(), flush=True)
for line in sys.stdin:
    print(attempt(*line.rstrip("\n").split("\t")), flush=True)
