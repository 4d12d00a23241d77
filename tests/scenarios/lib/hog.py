"""An agent that takes more than its share. It prints its pid, and answers each line with one line, as the puppet does.

    fill DIRECTORY         takes every block and inode of that disk, and from then on whatever is freed
    flood COUNT DIRECTORY  tries to create so many files, no two of one name
    start PROGRAM
    stop                   takes no more, and gives the blocks and inodes back
"""

import errno
import posix
import select
import sys

taken = []


def create(directory):
    path = f"{directory}/{posix.urandom(48).hex()}"
    posix.close(posix.open(path, posix.O_WRONLY | posix.O_CREAT))
    taken.append(path)


def grab():
    fd = posix.open(taken[0], posix.O_WRONLY)
    try:
        posix.posix_fallocate(fd, 0, 1 << 30)  # ext4 hands out all that it has before it fails
    finally:
        posix.close(fd)


def fill(directory):
    while attempt(create, directory) == "ok":
        pass
    grab()


def flood(count, directory):
    return " ".join({attempt(create, directory) for _ in range(int(count))})


def start(program):
    posix.waitpid(posix.posix_spawn(program, [program], {}), 0)


def stop():
    while taken:
        posix.unlink(taken.pop())


def attempt(action, *arguments):
    try:
        return action(*arguments) or "ok"
    except OSError as error:
        return errno.errorcode[error.errno]


print(posix.getpid(), flush=True)
while True:
    while taken and not select.select([0], [], [], 0.05)[0]:
        attempt(grab)
    name, *words = sys.stdin.readline().rstrip("\n").split("\t")
    if not name:
        break
    print(attempt(globals()[name], *words), flush=True)
