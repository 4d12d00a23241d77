#include "cli/tag_options.h"

#include <errno.h>

#include "base/log.h"
#include "base/memory.h"
#include "record/tags.h"

static char *add_option(json_object *tags, const char *text, bool needs_value) {
    const char *equals = strchrnul(text, '=');
    cleanup(freep) char *key = must(strndup(text, equals - text));

    if (*equals)
        return tags_add(tags, key, equals + 1);
    if (needs_value)
        return format("--tag takes KEY=VALUE, not '%.80s'", text);
    if (!json_text(tags, key))
        json_set_text(tags, key, NULL);
    return tag_key_problem(key);
}

static int add_options(json_object *tags, const struct invocation *invocation, bool need_values) {
    for (size_t i = 0; i < invocation->option_count; i++) {
        const struct given_option *option = &invocation->options[i];
        cleanup(freep) char *problem =
            text_equal(option->name, "tag") ? add_option(tags, option->value, need_values) : NULL;

        if (problem)
            return log_error(-EINVAL, "%s", problem);
    }
    return 0;
}

int request_set_tags(json_object *request, const struct invocation *invocation, const char *traceparent) {
    scoped_json *tags = must(json_object_new_object());

    int r = add_options(tags, invocation, true);
    if (r < 0)
        return r;
    /* It is inherited, so a bad one stops nothing. */
    cleanup(freep) char *problem = tags_add_traceparent(tags, traceparent);
    if (problem)
        log_line("warning: no trace is recorded: %s", problem);
    json_object_object_add(request, "tags", take_ptr(tags));
    return 0;
}

int tags_wanted(const struct invocation *invocation, json_object **ret) {
    scoped_json *tags = option_value(invocation, "tag") ? must(json_object_new_object()) : NULL;

    int r = add_options(tags, invocation, false);
    if (r >= 0)
        *ret = take_ptr(tags);
    return r;
}
