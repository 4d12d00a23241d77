"""A resolver whose behaviour is chosen by the first label of the name.

A faulty answer names BAD and is followed by a sound one that names GOOD, so no client has to wait for what never comes.
"""

import _socket as socket
import sys

GOOD, BAD = "10.99.22.1", "10.99.22.66"


def record(address, ttl=300, owner=b"\xc0\x0c", padding=b""):
    data = socket.inet_aton(address) + padding
    return owner + b"\0\1\0\1" + ttl.to_bytes(4, "big") + len(data).to_bytes(2, "big") + data


def answer(query, *records, answers=None, additions=0):
    counts = (1, len(records) if answers is None else answers, 0, additions)
    return query[:2] + b"\x81\x80" + b"".join(count.to_bytes(2, "big") for count in counts) + query[12:] + b"".join(records)


def replies(query):
    label = query[13 : 13 + query[12]].decode()
    good, bad = answer(query, record(GOOD)), answer(query, record(BAD))
    if label.startswith("block"):
        return [answer(query, *(record(f"10.99.{label[5:]}.{host}") for host in range(1, 251)))]
    return {
        "wrong-id": [b"\x7f" + bad[1:], good],
        "wrong-name": [bad.replace(b"wrong-name", b"other-name"), good],
        "wrong-type": [answer(query[:-4] + b"\0\x10\0\1", record(BAD)), good],
        "no-answer": [bad[:2] + b"\1" + bad[3:], good],
        "cut-short": [answer(query, record(BAD), answers=2), good],
        "overlong": [answer(query, record(BAD), record(BAD), answers=1), good],
        "bad-size": [answer(query, record(BAD, padding=socket.inet_aton(BAD))), good],
        "bad-label": [answer(query, record(BAD, owner=b"\x80\x0c")), good],
        "oversized": [answer(query, *[record(BAD)] * 300), good],
        "empty": [answer(query), bad],
        "twice": [good, bad],
        "aside": [answer(query, record(GOOD), record(BAD), answers=1, additions=1)],
        "uncompressed": [answer(query, record("10.99.22.2", owner=query[12:-4]))],
        "brief": [answer(query, record("10.99.22.3", ttl=2))],
    }.get(label, [good])


server = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
server.bind((sys.argv[1].encode(), 53))
print("listening", flush=True)
while True:
    asked, (host, port) = server.recvfrom(512)
    for reply in replies(asked):
        server.sendto(reply, (host.encode(), port))
