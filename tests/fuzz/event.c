/*
 * The input is five bytes that choose the kind of an event, and then what an agent chooses: a path, a name and
 * arguments, parted by line feeds. Its entry is JSON without the known value, and what a person is told of it is inert.
 */

#include <sys/param.h>

#include "inputs.h"
#include "node/event_text.h"
#include "policy/advice.h"
#include "record/describe.h"

#define SECRET "q9z7x3j5w1qk" /* no escape ends in its first letter */
#define CHOICES 5
#define POLICY                                                                                                         \
    "{metadata: {name: p}, spec: {practice: {write: ['${WORKDIR}']}, never: ['${WORKDIR}/**/.env*'],"                  \
    " readOnly: ['${WORKDIR}/docs'], tripwires: [/srv/bait]}}"

static union {
    struct event event;
    char bytes[sizeof(struct event) + 3 * MAX_PATH_BYTES];
} space;

/* As a hook writes it: the last component first, and a slash after each. Returns the size. */
static size_t put_path(char *out, char *path) {
    char *end = out;

    for (char *slash = path; slash;) {
        slash = strrchr(path, '/');
        const char *component = slash ? slash + 1 : path;

        if (*component && end - out + strlen(component) < MAX_PATH_BYTES)
            end = stpcpy(stpcpy(end, component), "/");
        if (slash)
            *slash = '\0';
    }
    return end - out;
}

static const struct event *event_from(const uint8_t *choices, char *text) {
    char *path = strsep(&text, "\n"), *end = space.bytes + sizeof(struct event);
    const char *name = strsep(&text, "\n") ?: "", *arguments = text ?: "";
    struct event *event = &space.event;

    *event = (struct event){.header_size = sizeof(*event),
                            .action = ACTION_CONNECT + choices[0] % ACTION_MAP,
                            .reason = choices[1] % (REASON_UNKNOWN_SUFFIX + 1),
                            .target_kind = TARGET_IS_PATH + choices[2] % TARGET_IS_GUARD,
                            .allowed_at = choices[3] % (TIER_NONE + 1),
                            .flags = choices[3] & (EVENT_TARGET_CUT | EVENT_PROGRAM_CUT),
                            .endpoint = {.address[0] = choices[4], .port = 443},
                            .target_size = put_path(end, path),
                            .name_size = strnlen(name, UINT8_MAX),
                            .arguments_size = strnlen(arguments, MAX_PATH_BYTES / 2)};
    event->stem_size = MIN(choices[4], event->name_size);
    end = mempcpy(end + event->target_size, name, event->name_size);
    for (size_t i = 0; i < event->arguments_size; i++)
        end[i] = arguments[i] == '\n' ? '\0' : arguments[i];
    return event;
}

/* Takes over the text, which may be NULL. */
static void require_inert(char *text) {
    cleanup(freep) char *inert = text ? text_printable(text) : NULL;

    assert(!text || text_equal(text, inert));
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static struct adviser adviser = {.place = {"/work", "/home/user", .root_fd = -1}};
    static struct known_values known;
    static struct policy *policy;

    if (!policy) {
        assert(policy_parse(POLICY, strlen(POLICY), &policy, &(struct problem){0}) == 0);
        adviser.policy = policy;
        known_add(&known, "env", SECRET, SECRECY_FULL);
    }
    if (size < CHOICES)
        return 0;
    cleanup(freep) char *text = must(strndup((const char *)bytes + CHOICES, size - CHOICES));
    cleanup(fields_release) struct fields line = {0};
    const struct event *event = event_from(bytes, text);
    cleanup(freep) char *pattern = event_pattern(event, &known), *cause = event_cause(event, &known);

    assert(!strstr(pattern, SECRET) && !strstr(cause, SECRET));
    event_write(event, 1, NULL, &known, &line);
    fields_enclose(&line);
    assert(!memmem(line.text, line.size, SECRET, strlen(SECRET)));

    scoped_entry entry = entry_of(json_parse_object(line.text, line.size));
    assert(entry.target);
    entry.type = ENTRY_DECISION;
    require_inert(record_describe(&entry));
    require_inert(advice_on_decision(&adviser, &entry));
    require_inert(advice_against(&adviser, &entry));
    return 0;
}
