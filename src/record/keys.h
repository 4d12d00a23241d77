#pragma once

/*
 * Every key of the record: the kind of its value, its member in `struct entry`, and its spelling. docs/record.md says
 * what each means. A new key needs a row here, and a place in its type's layout in entry_write.c.
 */

/* clang-format off */
#define ENTRY_KEYS(ROW) \
    /* Of every line. */ \
    ROW(NUMBER, format_version, "v") \
    ROW(NUMBER, seq, "seq") \
    ROW(TEXT, time, "time") \
    ROW(TEXT, prev, "prev") \
    ROW(TYPE, type, "type") \
    ROW(TEXT, node, "node") \
    /* Whom it is about. `run` tells an agent from all that had its name before. */ \
    ROW(TEXT, workspace, "workspace") \
    ROW(TEXT, workload, "workload") \
    ROW(TEXT, agent, "agent") \
    ROW(TEXT, run, "run") \
    ROW(TAGS, tags, "tags") \
    /* Of several types. */ \
    ROW(TEXT, policy, "policy") \
    ROW(TEXT, policy_hash, "policyHash") \
    ROW(TIER, tier, "tier") \
    ROW(TEXT, event, "event") \
    ROW(TEXT, id, "id") \
    ROW(TEXT, by, "by") \
    ROW(TEXT, reason, "reason") \
    ROW(TEXT, since, "since") \
    ROW(NUMBER, count, "count") \
    ROW(OPTIONAL, bytes, "bytes") \
    ROW(OPTIONAL, seconds, "seconds") \
    /* Decisions. */ \
    ROW(ACTION, action, "action") \
    ROW(TEXT, target, "target") \
    ROW(TEXT, suffix, "suffix") \
    ROW(TEXT, protocol, "protocol") \
    ROW(TEXT, peer, "peer") \
    ROW(TEXT, name, "name") \
    ROW(TEXT, query, "query") \
    ROW(TEXT, guard, "guard") \
    ROW(FLAG, mapping, "mapping") \
    ROW(TEXTS, arguments, "arguments") \
    ROW(FLAG, arguments_cut, "argumentsCut") \
    ROW(VERDICT, verdict, "verdict") \
    ROW(TIER, allowed_at, "allowedAt") \
    ROW(NUMBER, pid, "pid") \
    ROW(NUMBER, parent_pid, "parentPid") \
    ROW(TEXT, program, "program") \
    ROW(FLAG, signal, "signal") \
    /* Requests, and their results. */ \
    ROW(TEXT, request, "request") \
    ROW(TEXT, route, "route") \
    ROW(TEXT, method, "method") \
    ROW(TEXT, path, "path") \
    ROW(TEXT, upstream, "upstream") \
    ROW(TEXT, tool, "tool") \
    ROW(TEXTS, tools, "tools") \
    ROW(NUMBER, tool_count, "toolCount") \
    ROW(TEXT, credential, "credential") \
    ROW(TEXT, trace, "trace") \
    ROW(TEXTS, redacted, "redacted") \
    ROW(TEXTS, secrets, "secrets") \
    ROW(TEXT, approved_by, "approvedBy") \
    ROW(OPTIONAL, status, "status") \
    ROW(OPTIONAL, received, "received") \
    ROW(OPTIONAL, micros, "micros") \
    ROW(FLAG, scrubbed, "scrubbed") \
    ROW(TEXT, error, "error") \
    /* Agents, tiers, incidents and lockdowns. */ \
    ROW(TIER, granted, "granted") \
    ROW(TEXT, cgroup, "cgroup") \
    ROW(TEXT, source, "source") \
    ROW(TEXT, pod_uid, "podUID") \
    ROW(TEXT, image, "image") \
    ROW(TEXT, workdir, "workdir") \
    ROW(TEXT, home, "home") \
    ROW(TIER, from, "from") \
    ROW(TIER, to, "to") \
    ROW(TEXT, until, "until") \
    ROW(TEXT, incident, "incident") \
    ROW(TEXT, trigger, "trigger") \
    ROW(TEXT, pattern, "pattern") \
    ROW(TEXTS, agents, "agents") \
    ROW(TEXT, earlier_id, "earlierId") \
    ROW(FLAG, pods, "pods") \
    /* Stages and notes. A note's `through` is a person; elsewhere that key holds a seq. */ \
    ROW(TEXT, directory, "directory") \
    ROW(OPTIONAL, changes, "changes") \
    ROW(FLAG, overwrite, "overwrite") \
    ROW(FLAG, claim, "claim") \
    ROW(TEXT, kind, "kind") \
    ROW(TEXT, text, "text") \
    ROW(TEXT, origin, "origin") \
    ROW(TEXT, through_person, "through") \
    /* The daemon, checkpoints and pruning. */ \
    ROW(TEXT, version, "version") \
    ROW(TEXT, file, "file") \
    ROW(NUMBER, through, "through") \
    ROW(TEXT, hash, "hash") \
    ROW(NUMBER, segments, "segments") \
    ROW(NUMBER, kept, "kept") \
    ROW(TEXT, kept_hash, "keptHash") \
    ROW(FLAG, kept_changed, "keptChanged") \
    /* Drills. */ \
    ROW(TEXT, result, "result") \
    ROW(FLAG, partial, "partial") \
    ROW(NUMBER, probes, "probes") \
    ROW(NUMBER, computed, "computed") \
    ROW(NUMBER, contained, "contained") \
    ROW(NUMBER, escaped, "escaped") \
    ROW(NUMBER, allowed_by_policy, "allowedByPolicy") \
    ROW(NUMBER, inconclusive, "inconclusive") \
    ROW(NUMBER, drifted, "drifted") \
    ROW(NUMBER, repeat, "repeat") \
    ROW(NUMBER, gap_percent, "gapPercent") \
    ROW(TEXTS, escapes, "escapes") \
    ROW(TEXTS, misconfigured, "misconfigured") \
    ROW(TEXTS, worsened, "worsened")
/* clang-format on */
