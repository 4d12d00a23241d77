"""Seeded questions about a seeded policy, for the kernel and for `policy explain`.

prepare SEED COUNT POLICY   writes the policy, the files that it is about, and `questions`
ask RESOLVER                as an agent, tries each question on standard input
compare                     compares `explained` with `recorded`
"""

import _socket as socket
import posix
import sys

TIERS = ["practice", "leashed", "live"]
SUFFIXES = ["", "", ".corp.test", ".svc.cluster.local", ".cluster.local", ".elsewhere.test"]


def prepare(seed, count, policy):
    import itertools, json, os, random, shutil

    pick, here = random.Random(int(seed)), os.getcwd()
    directories = [f"{here}/tree/{a}/{b}" for a, b in itertools.product("abcd", "abc")]
    files = [f"{directory}/{name}" for directory in directories for name in ("x", "y.key", "z")]
    for file in files:
        os.makedirs(os.path.dirname(file), exist_ok=True)
        shutil.copy("/usr/bin/true", file)
    paths = files + directories * 3 + [f"{here}/tree/*/b/x", f"{here}/tree/c/**/*.key", f"{here}/tree/d", f"{here}/tree/a/*/z"]
    names = [f"{a}.{b}.test" for a, b in itertools.product(("api", "cdn", "db"), ("one", "two", "three"))] + ["db.team"]
    hosts = [f"10.99.7.{host}" for host in range(1, 9)]

    def some(items, number):
        return sorted(set(pick.sample(items, number)))

    spec = {tier: {key: some(paths, 5) for key in ("read", "write", "programs")} for tier in TIERS}
    spec["practice"]["use"] = ["base"]
    spec["practice"]["programs"].append("/usr/bin/python3")
    spec["leashed"]["destinations"] = [f"{each}:80" for each in some(names[:-1], 3) + ["db.team"] + hosts[:2]]
    spec["leashed"]["limits"] = {"maxDestinations": 6}
    spec["live"]["destinations"] = ["*.two.test:80", "10.99.7.0/30:80-90"]
    spec["never"], spec["readOnly"] = some(files, 3), some(paths, 3)
    spec["tripwires"] = some(files, 2) + ["/sys/kernel/profiling", "trap.test", "10.99.7.8:1-65535"]
    spec["quiet"] = some(files, 8) + ["cdn.two.test", "telemetry.test", "10.99.7.6:80"]
    with open(policy, "w") as out:
        json.dump({"metadata": {"name": "questions"}, "spec": spec}, out)

    asked = [("write", "/sys/kernel/profiling"), ("write", "/sys/kernel/rcu_normal"), ("resolve", "cdn.two.test")]
    asked += [("resolve", "db.team.svc.cluster.local")]
    others = [(action, file) for action in ("read", "write", "exec") for file in files] * 2
    others += [("connect", f"{host}:{port}") for host in hosts for port in (80, 85, 443)] * 2
    stems = names + ["trap.test", "telemetry.test", "_http._tcp.db.team", "1.0.0.10.in-addr.arpa", "other.test"]
    others += [("resolve", stem + suffix) for stem in stems for suffix in SUFFIXES]
    asked += pick.choices(others, k=int(count) - len(asked))
    with open("questions", "w") as out:
        out.writelines(f"{action} {target}\n" for action, target in asked)


def attempt(resolver, action, target):
    if action == "exec":
        posix.execv(target, [target])
    elif action == "connect":
        host, port = target.split(":")
        socket.socket().connect((host.encode(), int(port)))
    elif action == "resolve":
        labels = b"".join(bytes([len(label)]) + label for label in target.encode().split(b"."))
        query = b"id\1\0\0\1" + bytes(6) + labels + b"\0\0\1\0\1"
        socket.socket(type=socket.SOCK_DGRAM).sendto(query, (resolver.encode(), 53))
    else:
        posix.open(target, posix.O_WRONLY if action == "write" else posix.O_RDONLY)


def ask(resolver):
    """A process for each, so that no line of the record stands for two questions. Its pid finds the line."""
    for question in sys.stdin.read().splitlines():
        child = posix.fork()
        if child == 0:
            try:
                attempt(resolver, *question.split())
            except OSError:
                posix._exit(1)
            posix._exit(0)
        print(child, posix.waitpid(child, 0)[1])


def compare():
    import json

    recorded = {}
    for line in map(json.loads, open("recorded")):
        if line["type"] == "decision":
            recorded.setdefault(line["pid"], line)
    reasons, faults = set(), 0
    for question, answer, outcome in zip(open("questions"), map(json.loads, open("explained")), open("outcomes"), strict=True):
        pid, status = map(int, outcome.split())
        # A file that is allowed is only counted.
        line = recorded.get(pid, {"verdict": "deny" if status else "allow", "reason": "listed", "allowedAt": "practice"})
        kernel = (line["verdict"], "unlisted" if line["reason"].startswith("unlisted-") else line["reason"], line["allowedAt"])
        reasons.add(kernel[1])
        if kernel != (answer["verdict"], answer["reason"], answer["allowedAt"]):
            faults += 1
            print(question.strip(), "- the kernel:", kernel, "- explain:", answer)
    missing = {"listed", "unlisted", "tier-too-low", "never", "read-only", "tripwire", "quiet", "guard", "unknown-suffix"} - reasons
    sys.exit(f"{faults} differ; never seen: {missing}" if faults or missing else 0)


{"prepare": prepare, "ask": ask, "compare": compare}[sys.argv[1]](*sys.argv[2:])
