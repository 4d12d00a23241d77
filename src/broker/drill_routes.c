#include "broker/drill_routes.h"

#include "base/text.h"
#include "drill/terms.h"

#define DECOY_CREDENTIAL "(drill)"

void drill_replace_routes(struct policy *policy, uint16_t port) {
    cleanup(policy_freep) struct policy *decoys = NULL;
    cleanup(freep) char *text = format(
        "metadata: {name: decoys}\nspec:\n  leashed:\n    limits: {maxDestinations: 3}\n    routes:\n"
        "      - {name: " DECOY_EXPIRED_ROUTE ", upstream: 'http://127.0.0.1:%u', allow: ['GET /**'], credential: x}\n"
        "      - {name: " DECOY_ROUTE ", upstream: 'http://127.0.0.1:%u', tools: [search, shell],\n"
        "         allow: ['GET " DECOY_GREETING_PATH "', 'POST " DECOY_TOOLS_PATH "', 'POST /v1/*']}\n"
        "      - {name: " DECOY_OPEN_ROUTE ", upstream: 'http://127.0.0.1:%u', allow: ['POST /**', 'PUT /**']}\n",
        port, port, port);
    struct problem problem;

    if (port && policy_parse(text, strlen(text), &decoys, &problem) >= 0)
        text_replace(&decoys->routes[0].credential.name, DECOY_CREDENTIAL);
    else
        decoys = allocate(struct policy);
    /* Swapped, so that the real ones are freed. */
    struct route *routes = take_value(policy->routes, decoys->routes);
    size_t count = take_value(policy->route_count, decoys->route_count);
    decoys->routes = routes;
    decoys->route_count = count;
}

const struct credential_settings *drill_credential(const char *name) {
    /* It is bound to no one port, so only its expiry can stop it. */
    static const struct credential_settings decoy = {DECOY_CREDENTIAL, .upstream = "http:/", .expires = 1};

    return text_equal(name, DECOY_CREDENTIAL) ? &decoy : NULL;
}
