#pragma once

/*
 * The limits of a policy. Each row makes a member of struct policy and a key of the schema, so neither exists without
 * the other. After the key and the member come the parts of a struct field: see schema/schema.h.
 * Each is a ceiling, so raising it loosens the policy.
 */

#define MOST_COUNTED 1000000000 /* of destinations, connections or program starts */
#define MAX_CAP (UINT64_C(1) << 40)
#define MOST_RESOURCE_BYTES (UINT64_C(1) << 50)

// clang-format off

/* Under a tier's `limits`. The hooks find each in the array of the same name in struct agent_settings. */
#define POLICY_CAPS(ROW) \
    ROW("connectsPerMinute", connects_per_minute, COUNT(1, MOST_COUNTED), .initial = 120, .initial_at_live = 6000) \
    ROW("execsPerMinute", execs_per_minute, COUNT(1, MOST_COUNTED), .initial = 20000, .initial_at_live = 200000) \
    ROW("sendPerMinute", send_per_minute, SIZE(1, MAX_CAP), .initial = 64 << 20, .initial_at_live = 1 << 30, \
        .wanted = "a whole number of bytes from 1 to 1Ti, such as 500k, 64Mi or 4G", .about = "Bytes, such as 64Mi.")

/* Under `resources`. One that is not IN_KERNEL needs the daemon to enforce it. */
#define POLICY_RESOURCES(ROW) \
    /* No program starts in less, so a bare `512` is a forgotten unit. */ \
    ROW("memory", memory, SIZE(1 << 20, MOST_RESOURCE_BYTES), \
        .wanted = "a whole number of bytes from 1Mi to 1024Ti, such as 512Mi or 4G") \
    /* The kernel's least quota is 1 ms, in a period of 100 ms. */ \
    ROW("cpu", cpu_millis, THOUSANDTHS(10, 8192 * 1000), .about = "Cores, such as 2, 0.5 or 500m.", \
        .wanted = "a number of cores from 0.01 to 8192, such as 2, 0.5 or 500m") \
    /* The kernel has no more process ids than this. */ \
    ROW("processes", processes, COUNT(1, 4 << 20)) \
    ROW("maxFileRead", max_file_read, SIZE(1, MOST_RESOURCE_BYTES), IN_KERNEL(max_file_read), \
        .wanted = "a whole number of bytes from 1 to 1024Ti, such as 512Mi or 4G") \
    ROW("maxFileWrite", max_file_write, SIZE(1, MOST_RESOURCE_BYTES), \
        .wanted = "a whole number of bytes from 1 to 1024Ti, such as 512Mi or 4G") \
    ROW("lifetime", lifetime, DURATION(SECOND, 3650 * DAY), \
        .about = "The agent is killed after this time, such as 2h.", \
        .wanted = "a whole number with a unit, such as 90m or 7d, from 1s to 3650d")

// clang-format on

#define LIMIT_MEMBER(key, name, ...) uint64_t name;
