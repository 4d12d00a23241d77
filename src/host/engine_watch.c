#include "host/engine_watch.h"

#include <fcntl.h>
#include <inttypes.h>
#include <utlist.h>

#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "host/tool.h"

#define RETRY_DELAY (2 * SECOND)
#define MAX_TRIES 3
#define READ_SIZE 4096

struct question {
    char *name;
    bool uses_systemd;
    unsigned failures;
    struct question *next;
};

/* A tool, and the loop's interest in it. */
struct child {
    struct tool tool;
    sd_event_source *source;
    uint64_t started_at;
};

struct engine_watch {
    sd_event *loop;
    enum engine engine;
    struct engine_observer observer;
    struct child listener, asker;
    struct question *questions; /* the first is the asker's, if that runs */
    struct line_buffer events;
    bool has_complained;
};

static void child_stop(struct child *child) {
    child->source = sd_event_source_disable_unref(child->source);
    tool_release(&child->tool);
}

static void drop_question(struct engine_watch *watch) {
    struct question *first = watch->questions;

    watch->questions = first->next;
    free(first->name);
    free(first);
}

static int on_answer(sd_event_source *source, int fd, uint32_t events, void *context);

/* If this fails, the next tick tries again. */
static void ask_next(struct engine_watch *watch) {
    struct child *asker = &watch->asker;

    if (asker->tool.pid || !watch->questions)
        return;
    asker->started_at = clock_boot();
    if (tool_start(engine_inspect_command(watch->engine, watch->questions->name).words, -1, &asker->tool) == 0 &&
        sd_event_add_io(watch->loop, &asker->source, asker->tool.ended, EPOLLIN, on_answer, watch) < 0)
        child_stop(asker);
}

static int on_answer(sd_event_source *, int, uint32_t, void *context) {
    struct engine_watch *watch = context;
    cleanup(container_release) struct container container = {0};
    cleanup(freep) char *answer = NULL;

    /* A failure is ordinary: the container may be gone, and an engine that is down ends the listener too. */
    bool answered = tool_finish(&watch->asker.tool, &answer) == 0;
    if (answered && container_parse(watch->engine, answer, watch->questions->uses_systemd, &container) < 0)
        log_line("the label cannot follow %s:%s: the engine's answer describes no container",
                 engine_name(watch->engine), watch->questions->name);
    child_stop(&watch->asker);
    if (answered || ++watch->questions->failures == MAX_TRIES)
        drop_question(watch);
    if (container.source)
        watch->observer.found(watch->observer.context, &container);
    ask_next(watch);
    return 0;
}

void engine_watch_ask(struct engine_watch *watch, const char *name, const char *earlier_cgroup) {
    struct question *question;

    /* The answer that is on its way may be too old. */
    LL_FOREACH (watch->asker.tool.pid ? watch->questions->next : watch->questions, question)
        if (text_equal(question->name, name))
            return;
    question = allocate(struct question);
    question->name = text_copy(name);
    question->uses_systemd = text_equal(strrchr(earlier_cgroup, '.') ?: "", ".scope");
    LL_APPEND(watch->questions, question);
    ask_next(watch);
}

static int on_events(sd_event_source *source, int fd, uint32_t, void *context) {
    struct engine_watch *watch = context;
    size_t size;

    /* The next tick finds out why. */
    if (buffer_read(line_buffer_refill(&watch->events), fd, READ_SIZE) <= 0)
        return sd_event_source_set_enabled(source, SD_EVENT_OFF);
    watch->has_complained = false;
    for (const char *name; (name = line_buffer_take(&watch->events, &size));)
        watch->observer.changed(watch->observer.context, watch->engine, name);
    if (watch->events.pending.size - watch->events.taken > READ_SIZE) /* no name is so long */
        line_buffer_release(&watch->events);
    return 0;
}

/* It takes a while to subscribe, so it also asks for what happens from now until then. */
static int start_listening(struct engine_watch *watch) {
    cleanup(freep) char *since = format("%" PRIu64, clock_wall() / SECOND);
    struct child *listener = &watch->listener;
    int ends[2];

    listener->started_at = clock_boot();
    line_buffer_release(&watch->events);
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -errno;
    cleanup(closep) int reader = ends[0];
    cleanup(closep) int writer = ends[1];
    int r = sd_event_add_io(watch->loop, &listener->source, reader, EPOLLIN, on_events, watch);
    if (r < 0)
        return r;
    sd_event_source_set_io_fd_own(listener->source, true);
    (void)take_fd(reader);
    return tool_start(engine_events_command(watch->engine, since).words, writer, &listener->tool);
}

static void stop_listening(struct engine_watch *watch, const char *why) {
    if (!take_value(watch->has_complained, true))
        log_line("cannot follow %s, and keeps trying; a container that is created anew meanwhile gets no resource "
                 "limits: %s",
                 engine_name(watch->engine), why);
    child_stop(&watch->listener);
}

void engine_watch_tick(struct engine_watch *watch) {
    cleanup(freep) char *why = NULL;

    if (watch->listener.tool.pid && tool_finish(&watch->listener.tool, &why) != -ETIME)
        stop_listening(watch, *why ? why : "its events have ended");
    if (!watch->listener.tool.pid && clock_boot() - watch->listener.started_at >= RETRY_DELAY) {
        int r = start_listening(watch);

        if (r < 0)
            stop_listening(watch, strerror(-r));
        watch->observer.changed(watch->observer.context, watch->engine, NULL);
    }
    /* To the back, since one container's lock may be all that hangs. */
    if (watch->asker.tool.pid && clock_boot() - watch->asker.started_at >= TOOL_PATIENCE) {
        struct question *slow = watch->questions;

        log_line("%s has not answered about %s, and is asked again", engine_name(watch->engine), slow->name);
        child_stop(&watch->asker);
        LL_DELETE(watch->questions, slow);
        LL_APPEND(watch->questions, slow);
    }
    ask_next(watch);
}

struct engine_watch *engine_watch_new(sd_event *loop, enum engine engine, struct engine_observer observer) {
    struct engine_watch *watch = allocate(struct engine_watch);

    *watch = (struct engine_watch){.loop = loop, .engine = engine, .observer = observer};
    return watch;
}

void engine_watch_free(struct engine_watch *watch) {
    if (!watch)
        return;
    child_stop(&watch->listener);
    child_stop(&watch->asker);
    while (watch->questions)
        drop_question(watch);
    line_buffer_release(&watch->events);
    free(watch);
}
