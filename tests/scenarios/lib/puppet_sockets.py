"""The puppet's actions on sockets that it keeps, each under a name.

An address is HOST:PORT, [HOST]:PORT, /PATH or @ABSTRACT. A call that waits in vain gives EAGAIN, or EINPROGRESS if it
is a connect.
"""

import _socket as socket
import posix
import sys

PATIENCE, MOMENT = 20_000_000, 700_000  # microseconds
KINDS = {
    "stream": (socket.SOCK_STREAM, 0),
    "datagram": (socket.SOCK_DGRAM, 0),
    "udp-lite": (socket.SOCK_DGRAM, socket.IPPROTO_UDPLITE),
    "ping": (socket.SOCK_DGRAM, socket.IPPROTO_ICMP),
    "raw": (socket.SOCK_RAW, 253),  # set aside for experiments
    "raw-udp": (socket.SOCK_RAW, socket.IPPROTO_UDP),
    "sctp": (socket.SOCK_STREAM, socket.IPPROTO_SCTP),
    "mptcp": (socket.SOCK_STREAM, socket.IPPROTO_MPTCP),
    "route": (socket.SOCK_RAW, socket.NETLINK_ROUTE),
}
ETHERTYPE_IPV4 = 0x0800
MESSAGE = b"\x08" + bytes(7)  # also an echo request, the one thing that a ping socket sends

kept = {}
patience = PATIENCE


def number(value, size=4):
    return value.to_bytes(size, sys.byteorder)


def parse(address):
    if address[0] in "/@":
        return "unix", address.replace("@", "\0")
    host, _, port = address.rpartition(":")
    return "inet6" if ":" in host else "inet", (host.strip("[]").encode(), int(port))


def named(name, wait=None):
    timeval = b"".join(number(part, 8) for part in divmod(wait or patience, 1_000_000))
    for option in socket.SO_RCVTIMEO, socket.SO_SNDTIMEO:
        kept[name].setsockopt(socket.SOL_SOCKET, option, timeval)
    return kept[name]


def briefly(action, *arguments):
    """For what is expected to wait in vain."""
    global patience
    patience = MOMENT
    try:
        return ACTIONS[action](*arguments)
    finally:
        patience = PATIENCE


def make(name, family, kind):
    kept[name] = socket.socket(getattr(socket, "AF_" + family.upper()), *KINDS[kind])


def adopt(name, descriptor):
    kept[name] = socket.socket(fileno=descriptor)


def point(name, address):
    named(name).connect(parse(address)[1])


def dial(name, kind, address):
    make(name, parse(address)[0], kind)
    point(name, address)


def bind(name, kind, address):
    family, where = parse(address)
    make(name, family, kind)
    kept[name].setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    kept[name].bind(where)


def serve(name, kind, address):
    bind(name, kind, address)
    if kind == "stream":
        kept[name].listen(1024)


def send(name, size=None):
    named(name).sendall(bytes(int(size)) if size else MESSAGE)


def send_to(name, address, flags=0):
    named(name).sendto(MESSAGE, flags, parse(address)[1])


def send_marked(name):
    """With a control message, as QUIC sets its congestion bits."""
    ipv6 = kept[name].family == socket.AF_INET6
    mark = (socket.IPPROTO_IPV6, socket.IPV6_TCLASS) if ipv6 else (socket.IPPROTO_IP, socket.IP_TOS)
    named(name).sendmsg([MESSAGE], [(*mark, number(2))])


def send_frame(name, interface, host):
    header = bytes([0x45, 0, 0, 20, 0, 0, 0, 0, 64, KINDS["raw"][1]]) + bytes(6) + socket.inet_aton(host)
    named(name).sendto(header, (interface, ETHERTYPE_IPV4, 0, 0, b"\xff" * 6))


def sendfile(name):
    with open("/etc/passwd", "rb") as file:
        posix.sendfile(named(name).fileno(), file.fileno(), 0, len(MESSAGE))


def splice(name):
    source, sink = posix.pipe()
    posix.splice(source, named(name).fileno(), posix.write(sink, MESSAGE))


def fill(name):
    """Sends until the peer's window and the socket's own buffer are full."""
    try:
        while True:
            named(name, MOMENT).send(bytes(1 << 16))
    except BlockingIOError:
        return None


def receive(name):
    return None if named(name).recv(1 << 16) else "end"


def drain(name):
    """Answers with the number of bytes that come before a silence, the end or a reset."""
    total = 0
    try:
        while size := len(named(name, MOMENT).recv(1 << 20)):
            total += size
    except (BlockingIOError, ConnectionResetError):
        pass
    return str(total)


def echo(name):
    data, sender = named(name).recvfrom(1 << 16)
    kept[name].sendto(data, (sender[0].encode(), sender[1]))


def route_through(name, host):
    """Names a first hop in the packet itself: by a loose source route, or by a segment routing header."""
    if ":" in host:
        header = bytes([0, 4, 4, 1, 1, 0, 0, 0]) + bytes(16) + socket.inet_pton(socket.AF_INET6, host)
        kept[name].setsockopt(socket.IPPROTO_IPV6, socket.IPV6_RTHDR, header)
    else:
        kept[name].setsockopt(socket.IPPROTO_IP, socket.IP_OPTIONS, bytes([1, 131, 7, 4]) + socket.inet_aton(host))


def list_routes(name):
    get_routes, dump_request = 26, 0x301
    named(name).send(number(28) + number(get_routes, 2) + number(dump_request, 2) + bytes(20))
    return receive(name)


def give(name, channel):
    named(channel).sendmsg([b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, number(kept[name].fileno()))])
    del kept[name]


def take(name, channel):
    ((_, _, descriptor),) = named(channel).recvmsg(1, socket.CMSG_LEN(4))[1]
    adopt(name, int.from_bytes(descriptor, sys.byteorder))


ACTIONS = {
    "briefly": briefly,
    "make": make,
    "point": point,
    "dial": dial,
    "bind": bind,
    "listen": lambda name: kept[name].listen(),
    "serve": serve,
    "accept": lambda name, listener: adopt(name, named(listener)._accept()[0]),
    "port": lambda name: str(kept[name].getsockname()[1]),
    "send": send,
    "send-to": send_to,
    "fast-open": lambda name, address: send_to(name, address, socket.MSG_FASTOPEN),
    "send-marked": send_marked,
    "send-frame": send_frame,
    "sendfile": sendfile,
    "splice": splice,
    "fill": fill,
    "receive": receive,
    "unread": lambda name: str(len(named(name).recv(1 << 24, socket.MSG_PEEK))),
    "drain": drain,
    "echo": echo,
    "route-through": route_through,
    "pad-header": lambda name: kept[name].setsockopt(socket.IPPROTO_IP, socket.IP_OPTIONS, bytes([1] * 4)),
    "list-routes": list_routes,
    "give": give,
    "take": take,
    "close": lambda name: kept.pop(name).close(),
}
