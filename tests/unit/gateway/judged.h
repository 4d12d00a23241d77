#pragma once

/* One agent's requests, as request_finish leaves them. In a body given here, a single quote stands for a double one. */

#include "gateway/request.h"
#include "gateway/stage.h"

#define JSON "application/json"
#define FORM "application/x-www-form-urlencoded"
#define MESSAGES "/m/v1/messages"

extern struct judged_sender {
    struct route_terms route;
    struct known_secrets known;
} sender;

/* Puts it back as it was at the start. */
void judged_reset(void);

/* Gives the route one pattern of the kind `own`, or with NULL none. */
void use_pattern(const char *source);

struct judged {
    struct request *request; /* on the heap, since the vault points to its lease */
    json_object *question;
};

struct judged judge(const char *target, const char *type, const char *body);
struct judged ask_model(const char *messages);
void judged_release(struct judged *judged);

/* Sends the secret to a model, and returns what left in its place. */
char *placeholder_of(const char *secret);

/* A list in the question, as JSON. */
const char *list(const struct judged *judged, const char *key);
char *requote(const char *text);
