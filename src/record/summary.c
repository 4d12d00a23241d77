#include "record/summary.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/memory.h"
#include "record/prefilter.h"
#include "record/sidecar.h"

#define SUMMARY_VERSION 1
#define MAX_NAMES 16384
#define MAX_NAME_BYTES 512

static char *summary_name(uint64_t first) {
    return format(".%020" PRIu64 ".summary", first);
}

/* A gzip file ends in the CRC and the length of its content. NULL if readers would not read that file. */
static char *fingerprint(int directory_fd, uint64_t first) {
    cleanup(closep) int fd = openat(directory_fd, segment_name(first, true).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    uint64_t trailer;

    if (fd < 0 || faccessat(directory_fd, segment_name(first, false).text, F_OK, 0) == 0 || fstat(fd, &status) < 0 ||
        pread(fd, &trailer, sizeof(trailer), status.st_size - (off_t)sizeof(trailer)) != sizeof(trailer))
        return NULL;
    return format("%jd-%016" PRIx64, (intmax_t)status.st_size, be64toh(trailer));
}

static json_object *load(int directory_fd, uint64_t first, const char *segment) {
    cleanup(freep) char *name = summary_name(first);
    scoped_json *summary = sidecar_read(directory_fd, name, SUMMARY_VERSION);

    return field_is(summary, "segment", segment) ? take_ptr(summary) : NULL;
}

/* Adds the JSON string that begins at `at`, as prefilter_name has it. Returns what follows, or NULL past a limit.
 */
static const char *add_name(json_object *names, const char *at) {
    char name[MAX_NAME_BYTES + 2];
    size_t size = 0;

    for (at++; *at != '"'; at++) {
        if (*at == '\\')
            name[size++] = *at++;
        if (*at == '\n' || size >= MAX_NAME_BYTES)
            return NULL;
        name[size++] = *at;
    }
    name[size] = '\0';
    if (!json_object_object_get_ex(names, basename(name), NULL))
        json_object_object_add(names, basename(name), NULL);
    return json_object_object_length(names) <= MAX_NAMES ? at + 1 : NULL;
}

static bool add_names(json_object *names, struct line line) {
    const char *workload = prefilter_value(line, KEY(workload)), *agent = prefilter_value(line, KEY(agent));
    const char *listed = memchr(line.text, '[', line.size) ? prefilter_after(line, "\"agents\":[") : NULL;

    if ((workload && *workload == '"' && !add_name(names, workload)) ||
        (agent && *agent == '"' && !add_name(names, agent)))
        return false;
    for (; listed && *listed == '"'; listed += *listed == ',') {
        listed = add_name(names, listed);
        if (!listed)
            return false;
    }
    return true;
}

/* What cannot be told for certain is left out, and then rules nothing out. So readers do come upon damage. */
static int summarize(struct lines *lines, json_object *summary) {
    scoped_json *names = must(json_object_new_object());
    char latest[TIME_TEXT_SIZE] = "";
    struct line line;
    int r;

    while ((r = lines_next(lines, &line)) > 0) {
        const char *time = prefilter_time(line);

        if (!time)
            return 0;
        if (memcmp(time, latest, TIME_TEXT_SIZE - 1) > 0)
            memcpy(latest, time, TIME_TEXT_SIZE - 1);
        if (names && !add_names(names, line))
            json_object_put(take_ptr(names));
    }
    if (r < 0 || lines_position(lines)->unfinished > 0)
        return r == -EBADMSG || r == -EMSGSIZE ? 0 : r;
    json_set_text(summary, "latest", latest);
    json_object_object_add(summary, "names", take_ptr(names));
    return 0;
}

int summary_ensure(int directory_fd, uint64_t first, struct lines *opened) {
    cleanup(freep) char *segment = fingerprint(directory_fd, first), *name = summary_name(first);
    scoped_json *summary = segment ? load(directory_fd, first, segment) : NULL;
    cleanup(lines_closep) struct lines *lines = NULL;

    if (!segment || summary)
        return 0;
    summary = must(json_object_new_object());
    json_set_text(summary, "segment", segment);
    int r = opened ? 0 : lines_open(directory_fd, first, &lines);
    if (r >= 0)
        r = summarize(opened ?: lines, summary);
    return r < 0 ? r : sidecar_write(directory_fd, name, SUMMARY_VERSION, summary);
}

int summary_remove(int directory_fd, uint64_t first) {
    cleanup(freep) char *name = summary_name(first);

    return remove_if_there(directory_fd, name);
}

bool summary_rules_out(int directory_fd, uint64_t first, const struct filter *filter) {
    const char *name = filter->agent ? prefilter_name(filter->agent) : NULL;
    cleanup(freep) char *segment = name || filter->since ? fingerprint(directory_fd, first) : NULL;
    scoped_json *summary = segment ? load(directory_fd, first, segment) : NULL;
    json_object *names = json_part(summary, "names");
    const char *latest = json_text(summary, "latest");
    char earliest[TIME_TEXT_SIZE];

    time_format(filter->since, earliest);
    return (latest && strcmp(latest, earliest) < 0) || (name && names && !json_object_object_get_ex(names, name, NULL));
}
