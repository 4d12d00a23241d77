#include "record/print.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/inotify.h>

#include "base/log.h"
#include "base/memory.h"
#include "record/describe.h"
#include "record/progress.h"
#include "record/reader.h"

#define RECHECK_MILLISECONDS 1000
#define MAX_DAMAGE_REPORTS 10

void record_print_for_person(const struct entry *entry, FILE *out) {
    const char *name = entry->agent ?: entry->workload;
    cleanup(freep) char *subject = format("%s%s%s", entry->workspace ?: "-", name ? "/" : "", name ?: "");
    cleanup(freep) char *columns = format("%.19sZ  %-20s", entry->time ?: "-", subject);
    cleanup(freep) char *inert = text_printable(columns);
    cleanup(freep) char *description = record_describe(entry);

    fprintf(out, "%s  %s\n", inert, description);
}

/* Returns what is wrong with the line, or NULL. */
static const char *print_line(struct line line, const struct print_options *options, FILE *out) {
    scoped_entry entry = entry_parse(line);

    progress_clear();
    if (!entry.json)
        return "the line is not a JSON object";
    if (!filter_keeps(&options->filter, &entry))
        return NULL;
    if (options->json)
        fwrite(line.text, 1, line.size, out);
    else
        record_print_for_person(&entry, out);
    return NULL;
}

static int watch_directory(const char *directory) {
    cleanup(closep) int fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);

    return fd < 0 || inotify_add_watch(fd, directory, IN_MODIFY | IN_CREATE) < 0 ? -1 : take_fd(fd);
}

/* False once nobody reads `out`. The time-out serves hosts that have used up their inotify instances. */
static bool await_change(int watch, FILE *out) {
    struct pollfd fds[] = {{.fd = watch, .events = POLLIN}, {.fd = fileno(out)}};
    char events[64 * (sizeof(struct inotify_event) + NAME_MAX + 1)];

    if (fflush(out) != 0)
        return false;
    poll(fds, COUNT_OF(fds), RECHECK_MILLISECONDS);
    while (fds[0].revents && read(watch, events, sizeof(events)) > 0)
        continue;
    return fds[1].revents == 0;
}

int record_print(const char *directory, const struct print_options *options, FILE *out) {
    cleanup(closep) int watch = options->follow ? watch_directory(directory) : -1;
    cleanup(reader_closep) struct reader *reader = NULL;
    uint64_t damaged = 0;
    struct line line;

    int r = reader_open(directory, options->filter, &reader);
    if (r == -ENOENT)
        return log_error(r, "there is no record in %s yet; `sudo agentmon daemon` starts one", directory);
    if (r < 0)
        return log_error(r, "cannot read the record in %s: %s", directory, lines_strerror(r));

    while (!ferror(out)) {
        r = reader_next(reader, &line);
        if (r == 0 && !(options->follow && await_change(watch, out)))
            break;

        const char *problem = r > 0 ? print_line(line, options, out) : r < 0 ? lines_strerror(r) : NULL;
        if (problem && ++damaged <= MAX_DAMAGE_REPORTS) {
            cleanup(freep) char *place = position_text(directory, reader_position(reader));

            log_line("%s: %s%s", place, problem, damaged == MAX_DAMAGE_REPORTS ? "; further damage is not shown" : "");
        }
        if (r == -EACCES)
            return r;
    }
    return damaged > 0 ? -EBADMSG : 0;
}
