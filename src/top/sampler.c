#include "top/sampler.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/memory.h"

static uint64_t sample_interval(const struct sampler *sampler) {
    return sampler->source.cluster ? 2 * SECOND : SECOND;
}

static uint64_t hung_after(const struct sampler *sampler) {
    return sampler->source.cluster ? 30 * SECOND : 3 * SECOND;
}

/* A question is never repeated while it is open, so nothing piles up before a hung daemon. */
static void ask(struct sampler *sampler, enum channel channel, const char *command, uint64_t now) {
    if (sampler->exchanges[channel].client)
        return;

    scoped_json *request = request_new(command);
    if (channel == CHANNEL_EVENTS)
        json_set_flag(request, "denied", true);
    exchange_begin(&sampler->exchanges[channel], &sampler->source, request, now);
}

static void note_feed_start(struct sampler *sampler) {
    if (sampler->has_watched) {
        scoped_json *gap = must(json_object_new_object());

        json_set_text(gap, "type", "gap");
        model_add_event(sampler->model, gap);
    }
    sampler->has_watched = true;
}

static void take_events(struct sampler *sampler, enum channel channel) {
    struct exchange *exchange = &sampler->exchanges[channel];

    exchange_advance(exchange);
    size_t count = json_count(exchange->call.items);
    for_each_element (exchange->call.items, event) {
        if (channel == CHANNEL_ALLOWED && feed_lane(event) != LANE_ALLOWED && !field_is(event, "type", "skipped"))
            continue;
        if (field_is(event, "type", "ready"))
            note_feed_start(sampler);
        else
            model_add_event(sampler->model, event);
    }
    if (count > 0)
        json_object_array_del_idx(exchange->call.items, 0, count);
}

static void show_outcome(struct sampler *sampler) {
    const struct call *call = &sampler->exchanges[CHANNEL_ACTION].call;
    cleanup(buffer_release) struct buffer text = {0};

    if (json_text(call->done, "part")) {
        json_object_put(take_value(sampler->model->held, json_object_get(call->done)));
        model_set_answer(sampler->model, NULL, false);
        return;
    }
    buffer_add_text(&text, call->error ?: json_count(call->items) ? "" : "Done.");
    for_each_element (call->items, item)
        if (json_text(item, "message"))
            buffer_printf(&text, "%s%s", index_of(item) || call->error ? "; " : "", json_text(item, "message"));
    model_set_answer(sampler->model, text.bytes, call->error);
}

static char *find_trouble(const struct sampler *sampler, uint64_t now) {
    const struct exchange *status = &sampler->exchanges[CHANNEL_STATUS];

    if (status->client && now - status->began >= hung_after(sampler))
        return format("the %s has not answered for %" PRIu64 "s", sampler->source.cluster ? "cluster" : "daemon",
                      (now - status->began) / SECOND);
    for (enum channel channel = 0; channel < CHANNEL_ACTION; channel++)
        if (sampler->exchanges[channel].call.error)
            return format("%s", sampler->exchanges[channel].call.error);
    return NULL;
}

/* Trouble lasts until an answer comes: a daemon that merely accepts connections again is not back yet. */
static void update_trouble(struct sampler *sampler, uint64_t now) {
    char *trouble = find_trouble(sampler, now);

    if (trouble || sampler->exchanges[CHANNEL_STATUS].call.done) {
        free(take_value(sampler->model->trouble, trouble));
    }
    if (sampler->exchanges[CHANNEL_STATUS].call.error || now - sampler->model->roster.sampled_at > hung_after(sampler))
        sampler->model->roster.has_baseline = false;
}

void sampler_step(struct sampler *sampler, bool wants_allowed, uint64_t now) {
    struct exchange *status = &sampler->exchanges[CHANNEL_STATUS], *alerts = &sampler->exchanges[CHANNEL_ALERTS];
    struct model *model = sampler->model;

    if (now >= sampler->due) {
        sampler->due = now + sample_interval(sampler);
        ask(sampler, CHANNEL_STATUS, "status", now);
        ask(sampler, CHANNEL_ALERTS, "alerts", now);
        ask(sampler, CHANNEL_EVENTS, "watch", now);
        if (wants_allowed)
            ask(sampler, CHANNEL_ALLOWED, "watch", now);
    }
    if (!wants_allowed)
        exchange_release(&sampler->exchanges[CHANNEL_ALLOWED]);

    if (exchange_advance(status) && status->call.done) {
        /* The larger a cluster, the less often it is listed. */
        if (sampler->source.cluster)
            sampler->due = MAX(sampler->due, now + MIN(now - status->began, hung_after(sampler)));
        roster_update(&model->roster, status->call.items, now);
        json_object_put(take_value(model->node, json_object_get(status->call.done)));
    }
    if (exchange_advance(alerts) && alerts->call.done)
        model_set_alerts(model, alerts->call.items);
    take_events(sampler, CHANNEL_EVENTS);
    take_events(sampler, CHANNEL_ALLOWED);
    if (exchange_advance(&sampler->exchanges[CHANNEL_ACTION])) {
        show_outcome(sampler);
        sampler->due = now;
    }
    update_trouble(sampler, now);
}

void sampler_send(struct sampler *sampler, json_object *request, uint64_t now) {
    struct exchange *action = &sampler->exchanges[CHANNEL_ACTION];

    if (action->client) {
        model_set_answer(sampler->model, "Not sent: the last request has no answer yet.", true);
        return;
    }
    exchange_begin(action, &sampler->source, request, now);
    if (action->client)
        model_set_answer(sampler->model, "Sent; waiting for the answer.", false);
    else
        show_outcome(sampler);
}

bool sampler_prepare_poll(const struct sampler *sampler, struct pollfd fds[static CHANNEL_COUNT]) {
    bool has_backlog = false;

    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++) {
        const struct exchange *exchange = &sampler->exchanges[channel];

        fds[channel] = (struct pollfd){.fd = exchange->client ? client_fd(exchange->client) : -1, .events = POLLIN};
        has_backlog |= exchange->has_backlog;
    }
    return has_backlog;
}

void sampler_release(struct sampler *sampler) {
    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++)
        exchange_release(&sampler->exchanges[channel]);
}
