#include "gateway/routes.h"

#include <sys/param.h>

#include "base/log.h"
#include "base/memory.h"
#include "redact/text.h"

static void read_route(struct route_terms *route, json_object *given) {
    route->name = text_copy(json_text(given, "name") ?: "");
    route->upstream = text_copy(json_text(given, "upstream") ?: "");
    route->credential_header = text_copy(json_text(given, "credentialHeader"));
    route->secrets = route_secrets_from_name(json_text(given, "secrets")) ?: SECRETS_SWAP;
    route->max_body = MIN((uint64_t)json_number(given, "maxBody"), MOST_MAX_BODY);
    for_each_element (json_list(given, "redact"), pattern) {
        const char *kind = json_text(pattern, "name") ?: "secret";
        cleanup(freep) char *error = NULL;

        *array_append(route->patterns, route->pattern_count) =
            redact_pattern_new(kind, json_text(pattern, "pattern") ?: "", &error);
        if (error)
            log_line("route %s refuses every request: its pattern %s: %s", route->name, kind, error);
    }
}

void routes_read(struct routes *routes, json_object *message) {
    routes_release(routes);
    for_each_element (json_list(message, "routes"), route)
        read_route(array_append(routes->list, routes->count), route);
}

void routes_release(struct routes *routes) {
    for (size_t i = 0; i < routes->count; i++) {
        struct route_terms *route = &routes->list[i];

        for (size_t j = 0; j < route->pattern_count; j++)
            if (route->patterns[j])
                redact_pattern_free(route->patterns[j]);
        free(route->patterns);
        free(route->name);
        free(route->upstream);
        free(route->credential_header);
    }
    free(routes->list);
    *routes = (struct routes){0};
}

bool route_add_patterns(const struct route_terms *route, struct redaction *redaction) {
    redaction_add(redaction, redact_certain_secrets());
    for (size_t i = 0; route && i < route->pattern_count; i++) {
        if (!route->patterns[i])
            return false;
        redaction_add(redaction, route->patterns[i]);
    }
    return true;
}

const struct route_terms *routes_find(const struct routes *routes, const char *name) {
    for (size_t i = 0; name && i < routes->count; i++)
        if (text_equal(routes->list[i].name, name))
            return &routes->list[i];
    return NULL;
}
