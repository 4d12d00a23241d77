#include "cluster/records.h"

#include <poll.h>

#include "base/memory.h"
#include "cluster/daemons.h"
#include "cluster/tap.h"

#define SURVEY_INTERVAL (5 * SECOND)
#define TAP_SETTLES (40 * SECOND) /* the API server takes 30 s to give up on a node */
#define LINES_PER_TURN 256

struct records {
    const struct kubectl *kubectl;
    const struct subscriber *subscriber;
    struct tap *taps;
    size_t count;
    char *problem; /* as last told */
};

static void records_release(struct records *records) {
    for (size_t i = 0; i < records->count; i++)
        tap_release(&records->taps[i]);
    free(records->taps);
    free(records->problem);
}

static void tell_problem(struct records *records, const char *problem) {
    if (text_equal(problem ?: "", records->problem ?: ""))
        return;
    text_replace(&records->problem, problem);
    records->subscriber->warn(records->subscriber->context, problem);
}

static void tell_tap_errors(struct records *records) {
    const struct tap *first = NULL;
    size_t count = 0;

    for (size_t i = 0; i < records->count; i++)
        if (records->taps[i].error && count++ == 0)
            first = &records->taps[i];
    cleanup(freep) char *others = count > 1 ? format(" and %zu more", count - 1) : NULL;
    cleanup(freep) char *problem =
        first ? format("cannot read the record of node %s%s: %s", first->node, others ?: "", first->error) : NULL;
    tell_problem(records, problem);
}

static void hand_over(const struct records *records, const struct tap *tap) {
    const struct subscriber *subscriber = records->subscriber;
    const char *namespace = records->kubectl->namespace;
    char since[TIME_TEXT_SIZE];

    if (tap->missed > 0) {
        scoped_json *gap = must(json_object_new_object());

        json_set_text(gap, "type", "skipped");
        json_set_text(gap, "node", tap->node);
        json_set_number(gap, "count", tap->missed);
        subscriber->take(subscriber->context, gap, NULL);
    }
    time_format(subscriber->since, since);
    if ((!namespace || text_is(tap->last.workspace, namespace)) && strcmp(tap->last.time ?: "", since) >= 0)
        subscriber->take(subscriber->context, tap->last.json, client_line(tap->lines));
}

static struct tap *tap_of(struct records *records, const char *node) {
    for (size_t i = 0; i < records->count; i++)
        if (text_equal(records->taps[i].node, node))
            return &records->taps[i];

    struct tap *tap = array_append(records->taps, records->count);
    tap->node = text_copy(node);
    return tap;
}

/* The daemons by node. While a pod is being replaced a node may have two, and the one that records counts. */
static json_object *find_daemons(const struct kubectl *kubectl, char **ret_error) {
    scoped_json *by_node = must(json_object_new_object());
    scoped_json *daemons = NULL;

    if (daemons_list(kubectl, &daemons, ret_error) < 0)
        return NULL;
    for_each_element (daemons, daemon) {
        const char *node = json_text(daemon, "node");

        if (text_equal(node, kubectl->node ?: node) && !json_flag(json_object_object_get(by_node, node), "recording"))
            json_object_object_add(by_node, node, json_object_get(daemon));
    }
    int count = json_object_object_length(by_node);
    if (count > MAX_TAPPED_NODES)
        *ret_error = format("the cluster has %d nodes, and the records of at most %d can be read at once; choose one "
                            "with --node",
                            count, MAX_TAPPED_NODES);
    else if (json_object_array_length(daemons) == 0)
        *ret_error = format(NO_DAEMONS, kubectl->home);
    else if (count == 0)
        *ret_error = format("no daemon runs on a node named '%s'", kubectl->node);
    else
        return take_ptr(by_node);
    return NULL;
}

/* Opens the taps that are closed, and closes those whose pod is gone. */
static bool survey(struct records *records, bool follow) {
    cleanup(freep) char *error = NULL;
    scoped_json *daemons = find_daemons(records->kubectl, &error);

    if (!daemons) {
        tell_problem(records, error);
        return false;
    }
    json_object_object_foreach (daemons, node, daemon)
        (void)daemon, tap_of(records, node);
    for (struct tap *tap = records->taps; tap < records->taps + records->count; tap++) {
        json_object *current = json_object_object_get(daemons, tap->node);

        if (!json_flag(current, "recording")) {
            tap_close(tap);
            tap_set_error(tap, current ? format("the pod %s is not running", json_text(current, "pod")) : NULL);
        } else if (!tap->lines || !field_is(current, "pod", tap->pod)) {
            tap_open(tap, records->kubectl, json_text(current, "pod"), records->subscriber->since, follow);
        } else if (clock_boot() - tap->opened_at > TAP_SETTLES) {
            /* A quiet node sends no line to show that it is back. */
            tap_set_error(tap, NULL);
        }
    }
    return true;
}

static int milliseconds_until(uint64_t time) {
    uint64_t now = clock_boot();

    return now >= time ? 0 : (time - now) / MILLISECOND + 1;
}

static void await_line(struct tap *tap, uint64_t until) {
    if (tap_advance(tap, milliseconds_until(until)) || !tap->lines)
        return;
    tap_close(tap);
    tap_set_error(tap, format("it does not answer"));
}

/* Each node's lines are in order already, so only the next one of each is held. */
static void merge(struct records *records, uint64_t patience) {
    uint64_t began = clock_boot();

    for (size_t i = 0; i < records->count; i++)
        await_line(&records->taps[i], began + patience);
    while (!ferror(stdout)) {
        struct tap *oldest = NULL;

        for (struct tap *tap = records->taps; tap < records->taps + records->count; tap++)
            if (tap->lines && (!oldest || strcmp(tap->last.time ?: "", oldest->last.time ?: "") < 0))
                oldest = tap;
        if (!oldest)
            break;
        hand_over(records, oldest);
        await_line(oldest, clock_boot() + patience);
    }
}

bool records_read(const struct kubectl *kubectl, const struct subscriber *subscriber) {
    cleanup(records_release) struct records records = {.kubectl = kubectl, .subscriber = subscriber};

    if (!survey(&records, false))
        return false;
    merge(&records, MINUTE);
    tell_tap_errors(&records);
    return !records.problem;
}

/* Hands over what has come, with no node crowding out another, or else waits. False once nobody reads. */
static bool take_turn(struct records *records, uint64_t until) {
    struct pollfd fds[1 + MAX_TAPPED_NODES] = {{.fd = STDOUT_FILENO}};
    size_t count = 1;
    bool has_backlog = false;

    for (struct tap *tap = records->taps; tap < records->taps + records->count; tap++) {
        int lines = 0;

        for (; lines < LINES_PER_TURN && tap_advance(tap, 0); lines++)
            hand_over(records, tap);
        has_backlog |= lines == LINES_PER_TURN;
        if (tap->lines)
            fds[count++] = (struct pollfd){.fd = client_fd(tap->lines), .events = POLLIN};
    }
    if (fflush(stdout) != 0)
        return false;
    poll(fds, count, has_backlog ? 0 : milliseconds_until(until));
    return fds[0].revents == 0;
}

bool records_follow(const struct kubectl *kubectl, const struct subscriber *subscriber) {
    cleanup(records_release) struct records records = {.kubectl = kubectl, .subscriber = subscriber};

    /* The past of a slow node comes later, out of order. */
    if (survey(&records, false))
        merge(&records, SURVEY_INTERVAL);
    else if (!subscriber->is_patient)
        return false;
    while (true) {
        bool is_surveyed = survey(&records, true);

        for (uint64_t next = clock_boot() + SURVEY_INTERVAL; clock_boot() < next;) {
            if (is_surveyed)
                tell_tap_errors(&records);
            if (!take_turn(&records, next))
                return true;
        }
    }
}
