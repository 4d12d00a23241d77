/* libcurl's callbacks may not start or end transfers, so they only take notes. All else happens on the timer. */

#include "kube/api/exchange.h"

#include <sys/param.h>

#include "base/memory.h"
#include "base/timer.h"
#include "kube/api/inbox.h"

#define MAX_TRIES 5
#define LONGEST_RETRY_AFTER_SECONDS 60
/* Bookmarks usually come each minute. */
#define STREAM_PATIENCE_FACTOR 5

enum phase {
    PHASE_RESTING,  /* the timer starts a try */
    PHASE_SILENT,   /* the timer gives up */
    PHASE_HAS_NEWS, /* the timer reads them */
    PHASE_ENDED,
};

struct kube_exchange {
    struct kube_link *link;
    const struct kube_stream_observer *stream;
    kube_reply_fn *done;
    void *context, *stream_context;
    sd_event_source *timer;
    CURL *transfer;
    struct curl_slist *headers;
    char *token; /* that this try has sent */
    unsigned tries;
    enum phase phase;
    struct line_buffer inbox;
    bool is_open; /* a stream that was accepted */
    CURLcode result;
    char error[CURL_ERROR_SIZE];
};

static void enter(struct kube_exchange *exchange, enum phase phase, uint64_t delay) {
    exchange->phase = phase;
    timer_arm(exchange->timer, delay);
}

/* Arming a timer that is due would send it to the back, and a steady stream would never be read. */
static void note_news(struct kube_exchange *exchange) {
    if (exchange->phase != PHASE_HAS_NEWS)
        enter(exchange, PHASE_HAS_NEWS, 0);
}

static size_t on_header(char *, size_t size, size_t count, void *exchange) {
    note_news(exchange);
    return size * count;
}

static size_t on_body(char *bytes, size_t size, size_t count, void *context) {
    struct kube_exchange *exchange = context;

    note_news(exchange);
    return kube_inbox_add(&exchange->inbox, bytes, size * count) ? size * count : 0;
}

void kube_exchange_ended(void *context, CURLcode result) {
    struct kube_exchange *exchange = context;

    exchange->result = result;
    enter(exchange, PHASE_ENDED, 0);
}

void kube_exchange_refuse(struct kube_exchange *exchange, const char *why) {
    snprintf(exchange->error, sizeof(exchange->error), "%s", why);
    kube_exchange_ended(exchange, CURLE_FAILED_INIT);
}

void kube_exchange_start(struct kube_exchange *exchange) {
    text_replace(&exchange->token, kube_endpoint_token(&exchange->link->endpoint));
    exchange->tries++;
    curl_easy_setopt(exchange->transfer, CURLOPT_XOAUTH2_BEARER, exchange->token);
    enter(exchange, PHASE_SILENT, exchange->link->patience);
    transport_add(exchange->link->transport, exchange->transfer);
}

static int status_of(const struct kube_exchange *exchange) {
    long status = 0;

    curl_easy_getinfo(exchange->transfer, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static bool is_success(int status) {
    return status / 100 == 2;
}

/* False once the observer has had enough. */
static bool pass_lines_on(struct kube_exchange *exchange) {
    size_t size;

    if (!exchange->stream || !is_success(status_of(exchange)))
        return true;
    if (!take_value(exchange->is_open, true))
        exchange->stream->opened(exchange->stream_context);
    for (const char *line; (line = line_buffer_take(&exchange->inbox, &size));) {
        scoped_json *object = kube_inbox_parse(line, size);

        if (!exchange->stream->line(exchange->stream_context, object))
            return false;
    }
    return true;
}

static bool plan_repeat(struct kube_exchange *exchange) {
    int status = status_of(exchange);
    curl_off_t seconds = 0;
    uint64_t delay = 0;

    if (exchange->result != CURLE_OK || exchange->tries == MAX_TRIES)
        return false;
    curl_easy_getinfo(exchange->transfer, CURLINFO_RETRY_AFTER, &seconds);
    if (status == KUBE_TOO_MANY_REQUESTS || (status == KUBE_UNAVAILABLE && seconds > 0))
        delay = MIN(MAX(seconds, 0), LONGEST_RETRY_AFTER_SECONDS) * SECOND + kube_backoff(exchange->tries);
    else if (status != KUBE_UNAUTHORIZED || text_equal(exchange->token, kube_endpoint_token(&exchange->link->endpoint)))
        return false;
    line_buffer_release(&exchange->inbox);
    enter(exchange, PHASE_RESTING, delay);
    return true;
}

static void conclude(struct kube_exchange *exchange) {
    const struct buffer *answer = &exchange->inbox.pending;
    cleanup(freep) char *problem = NULL;
    scoped_json *body = NULL;
    int status = status_of(exchange);

    transport_remove(exchange->link->transport, exchange->transfer);
    if (plan_repeat(exchange))
        return;
    if (exchange->result == CURLE_WRITE_ERROR) {
        status = KUBE_TOO_LARGE;
        problem = format("the API server's answer is larger than %d MiB", KUBE_MAX_ANSWER_MIB);
    } else if (exchange->result != CURLE_OK) {
        status = KUBE_NO_ANSWER;
        problem = format("no answer from %s: %s", exchange->link->endpoint.server,
                         *exchange->error ? exchange->error : curl_easy_strerror(exchange->result));
    } else if (!is_success(status)) {
        body = kube_inbox_parse(answer->bytes, answer->size);
        problem = format("%s (HTTP %d)", json_text(body, "message") ?: "the API server gives no reason", status);
    } else if (!exchange->stream) {
        body = kube_inbox_parse(answer->bytes, answer->size);
        if (!body) {
            status = KUBE_NO_ANSWER;
            problem = format("the answer from %s is not a JSON object", exchange->link->endpoint.server);
        }
    }
    exchange->done(exchange->context, &(struct kube_reply){status, body, problem});
}

static int on_timer(sd_event_source *, uint64_t, void *context) {
    struct kube_exchange *exchange = context;

    if (exchange->phase == PHASE_RESTING) {
        kube_exchange_start(exchange);
    } else if (exchange->phase == PHASE_SILENT) {
        exchange->result = exchange->is_open ? CURLE_OK : CURLE_OPERATION_TIMEDOUT;
        conclude(exchange);
    } else if (!pass_lines_on(exchange) || exchange->phase == PHASE_ENDED) {
        conclude(exchange);
    } else {
        enter(exchange, PHASE_SILENT, exchange->link->patience * (exchange->is_open ? STREAM_PATIENCE_FACTOR : 1));
    }
    return 0;
}

static void add_header(struct kube_exchange *exchange, const char *name, const char *value) {
    cleanup(freep) char *header = format("%s: %s", name, value);

    exchange->headers = must(curl_slist_append(exchange->headers, header));
}

struct kube_exchange *kube_exchange_new(struct kube_link *link, const struct kube_question *question,
                                        kube_reply_fn *done, void *context) {
    struct kube_exchange *exchange = allocate(struct kube_exchange);
    CURL *transfer = kube_endpoint_transfer(&link->endpoint, question->path);

    *exchange = (struct kube_exchange){
        .link = link,
        .stream = question->stream,
        .stream_context = question->stream_context,
        .done = done,
        .context = context,
        .timer = timer_new(link->loop, on_timer, exchange),
        .transfer = transfer,
    };
    add_header(exchange, "Accept", "application/json");
    if (question->body) {
        add_header(exchange, "Content-Type", question->content_type);
        curl_easy_setopt(transfer, CURLOPT_COPYPOSTFIELDS, json_line(question->body));
    }
    curl_easy_setopt(transfer, CURLOPT_CUSTOMREQUEST, question->method);
    curl_easy_setopt(transfer, CURLOPT_HTTPHEADER, exchange->headers);
    curl_easy_setopt(transfer, CURLOPT_ERRORBUFFER, exchange->error);
    curl_easy_setopt(transfer, CURLOPT_PRIVATE, exchange);
    curl_easy_setopt(transfer, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(transfer, CURLOPT_HEADERDATA, exchange);
    curl_easy_setopt(transfer, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(transfer, CURLOPT_WRITEDATA, exchange);
    return exchange;
}

void kube_exchange_free(struct kube_exchange *exchange) {
    transport_remove(exchange->link->transport, exchange->transfer);
    curl_easy_cleanup(exchange->transfer);
    curl_slist_free_all(exchange->headers);
    sd_event_source_disable_unref(exchange->timer);
    line_buffer_release(&exchange->inbox);
    free(exchange->token);
    free(exchange);
}
