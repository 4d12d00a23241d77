#pragma once

/* Judges compiled policies with the kernel's own matcher. */

#include <criterion/criterion.h>

#include "agentmon/endpoint.h"
#include "policy/compile.h"
#include "policy/matcher.h"

/* Puts the lines of a spec, in flow style, into a whole policy. They stay on line 1, and a second line is line 2. */
#define SPEC(text) "{metadata: {name: test}, spec: {" text "}}"

extern const struct policy_place plain_place; /* /work and /home/ann, with no links */

struct policy *parsed(const char *text);

/* Expects policy_parse to refuse `text` at that line, with a message that holds `words`. */
void expect_problem(const char *text, unsigned line, const char *words);

/* Makes this the policy that the functions below consult. */
void enforce(const char *text, const struct policy_place *place);
void enforce_ruleset(struct ruleset owned);
extern __u64 in_force;

struct endpoint endpoint_of(const char *address);

__u32 path_grant(const char *path);
__u32 endpoint_grant(const char *address, unsigned port, unsigned protocol);
__u32 name_port_grant(const char *name, unsigned port, unsigned protocol);
struct name_match name_match(const char *name);

#define path_tier(path, access) grant_lowest_tier(path_grant(path), access)
#define tcp_tier(address, port) grant_lowest_tier(endpoint_grant(address, port, PROTOCOL_TCP), ACCESS_CONNECT)
#define udp_tier(address, port) grant_lowest_tier(endpoint_grant(address, port, PROTOCOL_UDP), ACCESS_CONNECT)

/* A repeatable number below `bound`. */
unsigned pick(unsigned bound);
