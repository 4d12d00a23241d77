/* The gateway knows no credential before it is lent, and no value of `run --env`. So the daemon masks those itself. */

#include "broker/private.h"

#include "redact/target.h"

/* The gateway has searched these for all other secrets. */
static void mask_known(json_object *question, const char *key, const struct known_values *known) {
    const char *text = json_text(question, key) ?: "";
    struct masks masks = {0};

    known_find(known, SECRECY_DOUBTFUL, text, strlen(text), &masks);
    cleanup(freep) char *masked = masks_apply(&masks, text, strlen(text), NULL);
    if (masked)
        json_set_text(question, key, masked);
}

char *mask_question(json_object *question, const struct managed_agent *managed, const struct policy *routing) {
    const struct known_values *known = &managed->secret_values;
    const char *route = json_text(question, "route") ?: "";
    const char *path = json_text(question, "shownPath") ?: json_text(question, "path") ?: "";

    /* A name that the policy lacks is refused with or without a mask. */
    if (!policy_route(routing, route))
        mask_known(question, "route", known);
    mask_known(question, "query", known);
    mask_known(question, "arguments", known);
    return redact_path(path, known) ?: text_copy(path);
}
