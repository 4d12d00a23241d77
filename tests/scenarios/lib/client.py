"""An agent that uses names. It is told what to do as puppet.py is, and likewise imports only built-in modules."""

import _socket as socket
import errno
import posix
import sys
import time

LOOKUP_ERRORS = {socket.EAI_AGAIN: "EAI_AGAIN", socket.EAI_NONAME: "EAI_NONAME", socket.EAI_NODATA: "EAI_NONAME"}
X25519, X25519_MLKEM768 = b"\x00\x1d", b"\x11\xec"
patience = 20.0


def set_patience(seconds):
    global patience
    patience = float(seconds)


def sized(width, *parts):
    body = b"".join(parts)
    return len(body).to_bytes(width, "big") + body


def pieces(data, size):
    return [data[at : at + size] for at in range(0, len(data), size)]


def dial(address, port, kind=socket.SOCK_STREAM):
    peer = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET, kind)
    peer.settimeout(patience)
    peer.connect((address.encode(), int(port)))
    return peer


def addresses_of(name):
    found = socket.getaddrinfo(name.encode(), 80, 0, socket.SOCK_STREAM, 0, socket.AI_ADDRCONFIG)
    return sorted(entry[4][0] for entry in found)


def reach_all(name, port):
    return str(len([dial(address, port).close() for address in addresses_of(name)]))


def query(name, number=1, kind=1):
    labels = b"".join(sized(1, label) for label in name.encode().split(b"."))
    return bytes([0, number, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0]) + labels + bytes([0, 0, int(kind), 0, 1])


def last_address(answer):
    return socket.inet_ntoa(answer[-4:]) if answer[7] else "empty"


def ask(server, *names):
    """Asks each in turn on one socket, and believes whatever comes next."""
    peer, heard = dial(server, 53, socket.SOCK_DGRAM), []
    for number, name in enumerate(names, 1):
        peer.send(query(name, number))
        heard.append(last_address(peer.recv(65535)))
    return " ".join(heard)


def ask_by_tcp(server, *names):
    """Sends each query's size apart from the rest, as some resolvers do."""
    peer, heard = dial(server, 53), []
    for number, name in enumerate(names, 1):
        message = sized(2, query(name, number))
        peer.send(message[:2])
        peer.send(message[2:])
        answer = peer.recv(65535)
        while answer and len(answer) < 2 + int.from_bytes(answer[:2], "big"):
            answer += peer.recv(65535)
        heard.append(last_address(answer[2:]))
    return " ".join(heard)


def ask_with_tail(server, name, tail):
    dial(server, 53, socket.SOCK_DGRAM).send(query(name) + tail.encode())


def ask_for(server, name, kind):
    peer = dial(server, 53, socket.SOCK_DGRAM)
    peer.send(query(name, kind=kind))
    peer.recv(512)


def ask_many(server, pattern, count):
    """Answers with how many left. The pattern has {} for a number."""
    peer, left = dial(server, 53, socket.SOCK_DGRAM), 0
    for number in range(int(count)):
        try:
            left += peer.send(query(pattern.format(number))) > 0
        except PermissionError:
            pass
    return str(left)


def query_with_record(name, kind, options):
    """Each option is CODE=HEX."""
    plain = query(name)
    listed = (int(code).to_bytes(2, "big") + sized(2, bytes.fromhex(data)) for code, data in (o.split("=") for o in options))
    return plain[:11] + b"\1" + plain[12:] + bytes([0, 0, int(kind), 4]) + bytes(5) + sized(2, *listed)


def ask_with_record(server, name, kind, *options):
    dial(server, 53, socket.SOCK_DGRAM).send(query_with_record(name, kind, options))


def ask_by_tcp_with_record(server, name, kind, *options):
    peer = dial(server, 53)
    peer.send(sized(2, query_with_record(name, kind, options)))
    peer.recv(512)


def answer_self(server, port, name, address):
    listener = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    listener.bind((server.encode(), int(port)))
    listener.settimeout(patience)
    peer = dial(server, port, socket.SOCK_DGRAM)
    peer.send(query(name))
    asked, asker = listener.recvfrom(512)
    record = b"\xc0\x0c\0\1\0\1\0\0\1\0" + sized(2, socket.inet_aton(address))
    listener.sendto(asked[:2] + b"\x81\x80\0\1\0\1" + asked[8:] + record, (asker[0].encode(), asker[1]))
    return last_address(peer.recv(512))


def client_hello(names):
    """TLS 1.3 with a post-quantum key share, padded so that the server name lies beyond the first segment."""
    extensions = [
        (43, sized(1, b"\3\4")),
        (10, sized(2, X25519_MLKEM768, X25519)),
        (13, sized(2, b"\4\3")),
        (51, sized(2, X25519_MLKEM768, sized(2, bytes(1216)), X25519, sized(2, b"\x09" + bytes(31)))),
        (21, bytes(400)),
    ] + [(0, sized(2, b"\0", sized(2, name.encode()))) for name in names]
    listed = sized(2, *(kind.to_bytes(2, "big") + sized(2, body) for kind, body in extensions))
    return b"\1" + sized(3, b"\3\3", posix.urandom(32), sized(1), sized(2, b"\x13\1"), sized(1, b"\0"), listed)


def exchange(address, port, message, write_size):
    peer = dial(address, port)
    peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    for part in pieces(message, int(write_size)):
        peer.sendall(part)
        time.sleep(0.002)
    return peer.recv(4096)


def hello(address, names, record_size=16384, write_size=65535, port=443):
    """Succeeds if the server answers with its own hello."""
    records = b"".join(b"\x16\3\1" + sized(2, part) for part in pieces(client_hello(names.split()), int(record_size)))
    reply = exchange(address, port, records, write_size)[:6]
    return None if reply[::5] == b"\x16\2" else f"the server said {reply}"


def send_urgently(address, port, name):
    """A sound query or hello, with its last byte marked as urgent."""
    peer = dial(address, port)
    peer.send(sized(2, query(name)) if port == "53" else b"\x16\3\1" + sized(2, client_hello([name])), socket.MSG_OOB)
    peer.recv(1)


def say(address, port, lines, write_size=65535):
    """Sends the lines, which `|` separates, and an empty one. Answers with the web server's status."""
    return exchange(address, port, f"{lines}||".replace("|", "\r\n").encode(), write_size).split()[1].decode()


def hold(address, port):
    global held
    held = dial(address, port)


def use_held(host):
    held.send(f"HEAD / HTTP/1.1\r\nHost: {host}\r\n\r\n".encode())
    return held.recv(512).split()[1].decode()


def run(*arguments):
    """Answers with the words that it printed, sorted."""
    reader, writer = posix.pipe()
    child = posix.posix_spawnp(arguments[0], arguments, posix.environ, file_actions=[(posix.POSIX_SPAWN_DUP2, writer, 1)])
    posix.close(writer)
    with open(reader) as output:
        words = output.read().split()
    status = posix.waitstatus_to_exitcode(posix.waitpid(child, 0)[1])
    return f"exit {status}" if status else " ".join(sorted(words))


ACTIONS = {
    "lookup": lambda name: " ".join(addresses_of(name)),
    "reverse": lambda address: socket.getnameinfo((address, 0), socket.NI_NAMEREQD)[0],
    "connect": lambda address, port: dial(address, port).close(),
    "send": lambda address, port: dial(address, port, socket.SOCK_DGRAM).sendall(b"hello"),
    "reach-all": reach_all,
    "ask": ask,
    "ask-by-tcp": ask_by_tcp,
    "ask-with-tail": ask_with_tail,
    "ask-for": ask_for,
    "ask-many": ask_many,
    "ask-with-record": ask_with_record,
    "ask-by-tcp-with-record": ask_by_tcp_with_record,
    "answer-self": answer_self,
    "hello": hello,
    "send-urgently": send_urgently,
    "get": lambda address, port, path: say(address, port, f"GET {path} HTTP/1.0"),
    "say": say,
    "hold": hold,
    "use-held": use_held,
    "run": run,
    "patience": set_patience,
}

print(posix.getpid(), flush=True)
for order in sys.stdin:
    action, *words = order.rstrip("\n").split("\t")
    try:
        outcome = ACTIONS[action](*words) or "ok"
    except socket.gaierror as error:
        outcome = LOOKUP_ERRORS.get(error.errno, error)
    except OSError as error:
        outcome = errno.errorcode.get(error.errno, "silence")
    print(outcome, flush=True)
