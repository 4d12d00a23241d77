#include "cluster/tap.h"

#include <errno.h>
#include <fcntl.h>

#include "base/memory.h"
#include "kube/api/resources.h"

void tap_open(struct tap *tap, const struct kubectl *kubectl, const char *pod, uint64_t since, bool follow) {
    char time[TIME_TEXT_SIZE];
    int ends[2] = {-1, -1};

    tap_close(tap);
    text_replace(&tap->pod, pod);
    tap->opened_at = clock_boot();

    /* The container logs a line after its time, by the same clock, so none is lost by asking from then. */
    time_format(since, time);
    cleanup(freep) char *from = format("--since-time=%.19sZ", tap->last.time ?: time);
    cleanup(freep) char *scope = format("--namespace=%s", kubectl->home), *name = format("pod/%s", pod);
    const char *const *words =
        WORDS("logs", name, scope, "--container", KUBE_RECORD_CONTAINER, from, follow ? "--follow" : "--follow=false");

    int r = pipe2(ends, O_CLOEXEC) < 0 ? -errno : kubectl_start(kubectl, words, ends[1], &tap->tool);
    cleanup(closep) int reading = ends[0];
    closep(&ends[1]);
    if (r < 0) {
        tap_set_error(tap, format("cannot start kubectl: %s", strerror(-r)));
        return;
    }
    tap->lines = client_adopt(take_fd(reading), 0);
}

/* A record that was wiped counts from 1 again, but at a later time. */
static bool is_new(const struct entry *entry, const struct entry *last) {
    return entry->seq > last->seq || strcmp(entry->time ?: "", last->time ?: "") > 0;
}

bool tap_advance(struct tap *tap, int timeout_ms) {
    while (tap->lines) {
        scoped_json *line = NULL;

        int r = client_receive(tap->lines, timeout_ms, &line);
        if (r == -EAGAIN)
            return false;
        if (r == -ECONNRESET) {
            tap_set_error(tap, NULL);
            kubectl_wait(&tap->tool, &tap->error);
            tap_close(tap);
        }
        struct entry entry = entry_of(line);
        /* The container's complaints are in its log too. */
        if (r < 0 || !entry.seq)
            continue;
        tap_set_error(tap, NULL);
        if (!is_new(&entry, &tap->last))
            continue;
        tap->missed = tap->last.json ? entry.seq - tap->last.seq - 1 : 0;
        entry_release(&tap->last);
        tap->last = entry;
        tap->last.json = take_ptr(line);
        return true;
    }
    return false;
}

void tap_set_error(struct tap *tap, char *error) {
    free(take_value(tap->error, error));
}

void tap_close(struct tap *tap) {
    client_closep(&tap->lines);
    tap->lines = NULL;
    tool_release(&tap->tool);
}

void tap_release(struct tap *tap) {
    tap_close(tap);
    entry_release(&tap->last);
    free(tap->node);
    free(tap->pod);
    free(tap->error);
}
