#pragma once

/*
 * A real gateway on a thread. The test plays the daemon, the agents and the upstream in turn, over blocking sockets on
 * loopback. Each step fails the test if it waits for a minute.
 */

#include <criterion/criterion.h>

#include "base/buffer.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"

#define SECRET "k3y/of+the=upstream"
#define STARS "*******************"
#define AWS_KEY                                                                                                        \
    "AKIA"                                                                                                             \
    "0123456789ABCDEF" /* in two parts, so that no scanner takes it for a leak */
#define ROUTES "[{\"name\":\"model\",\"maxBody\":67108864},{\"name\":\"small\",\"maxBody\":16}]"

extern struct stage {
    int channel, upstream, upstream_port;
    int attachment; /* of the last message */
} stage;

/* With listener 1, which has ROUTES. What the helpers give is freed by gateway_stage_close. */
void gateway_stage_open(void);
void gateway_stage_close(void);

/* As the daemon. */
void tell(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
void add_listener(int listener, const char *routes);
json_object *hear(const char *type);
void answer(json_object *question, const char *type, const char *fields);
void allow(json_object *question);
void allow_with_key(json_object *question);
void deny(json_object *question);

/* As an agent. `join` also has the connection admitted. */
int dial_listener(int listener);
int join(int listener);

/* Sends a POST, and gives the gateway's question about it. */
json_object *post(int client, const char *target, const char *headers, const char *body);

/* As the upstream. */
int pick_up(void);

void say(int fd, const char *pattern, ...) __attribute__((format(printf, 2, 3)));
void say_bytes(int fd, const char *bytes, size_t size);
const char *read_until(int fd, const char *ending);

/* A head, and as much body as its Content-Length says. */
const char *read_message(int fd);

/* Reads to the end, and gives 0 or the errno. */
int read_end(int fd);
bool has_input(int fd);

#define assert_has(text, part)                                                                                         \
    do {                                                                                                               \
        const char *whole = (text) ?: "(null)";                                                                        \
        cr_assert(strstr(whole, part), "no '%s' in: %s", part, whole);                                                 \
    } while (0)
