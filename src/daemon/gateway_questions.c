#include "daemon/gateway_questions.h"

#include "base/text.h"
#include "daemon/approvals.h"
#include "daemon/credentials.h"
#include "daemon/gateway_keeper.h"
#include "daemon/recorder.h"
#include "daemon/sync.h"
#include "daemon/transit_verdicts.h"
#include "gateway/protocol.h"

static json_object *refusal(const char *type, int64_t number, const char *reason, const char *text) {
    json_object *message = channel_message(type, number);

    json_set_text(message, "reason", reason);
    json_set_text(message, "message", text);
    return message;
}

/* The verdict has been settled. */
static json_object *denial(struct daemon *daemon, struct transit *transit, const struct transit_verdict *verdict,
                           const char *text) {
    if (verdict->kind == REASON_CONNECT_CAP)
        text = "This agent has made more connections and requests in a minute than its policy allows.";
    else if (verdict->kind == REASON_SEND_CAP)
        text = "This agent would send more bytes in a minute than its policy allows.";
    else if (text_equal(verdict->reason, UNRECORDED_REASON))
        text = "The request cannot be recorded just now, so it was not sent. Try again later.";

    json_object *message = refusal("deny", transit->number, verdict->reason, text ?: "This agent has been demoted.");
    if (verdict->allowed_at != TIER_NONE)
        json_set_text(message, "allowedAt", tier_name(verdict->allowed_at));
    transit_free(daemon, transit);
    return message;
}

static json_object *blameless_denial(struct daemon *daemon, struct transit *transit, const char *reason,
                                     const char *text) {
    struct transit_verdict verdict = {reason, REASON_UNLISTED, TIER_NONE, .flags = REQUEST_BLAMELESS};

    if (transit_resident(daemon, transit))
        transit_settle(daemon, transit, &verdict);
    return denial(daemon, transit, &verdict, text);
}

void transit_refuse(struct daemon *daemon, struct transit *transit, const char *reason, const char *message) {
    keeper_send(daemon, blameless_denial(daemon, transit, reason, message), -1);
}

static json_object *denial_by_rules(struct daemon *daemon, struct transit *transit, const struct route_ruling *ruling) {
    const struct routed_request *request = &transit->request;
    const char *gateways = request->fault == ruling->reason ? json_text(transit->message, "message") : NULL;
    cleanup(freep) char *pattern = route_ruling_pattern(ruling, request);
    cleanup(freep) char *text = text_copy(gateways) ?: route_ruling_message(ruling, request, transit->tier);
    struct transit_verdict verdict = {
        .reason = ruling->reason,
        .kind = ruling->blame == BLAME_SIMULATED ? REASON_SIMULATED : REASON_UNLISTED,
        .allowed_at = ruling->allowed_at,
        .flags = ruling->blame == BLAME_NONE ? REQUEST_BLAMELESS : 0,
        .tool = ruling->tool,
        .pattern = pattern,
    };

    transit_settle(daemon, transit, &verdict);
    return denial(daemon, transit, &verdict, text);
}

static json_object *permission(const struct daemon *daemon, const struct transit *transit, const struct route *route,
                               const char *secret) {
    json_object *message = channel_message("allow", transit->number);

    json_set_text(message, "upstream", route->upstream);
    if (daemon->residents[transit->slot]->door.routing->simulated)
        json_set_flag(message, "simulated", true);
    if (daemon->config->gateway.ca_file)
        json_set_text(message, "caFile", daemon->config->gateway.ca_file);
    if (secret) {
        json_object *credential = must(json_object_new_object());

        json_set_text(credential, "name", route->credential.name);
        json_set_text(credential, "header", route->credential.header);
        json_set_text(credential, "prefix", route->credential.prefix);
        json_set_text(credential, "value", secret);
        json_object_object_add(message, "credential", credential);
    }
    return message;
}

/* Gives the answer for the gateway. The transit is freed if that is `deny`. */
static json_object *decide(struct daemon *daemon, struct transit *transit) {
    struct resident *resident = daemon->residents[transit->slot];
    struct route_ruling ruling = transit_judge(daemon, transit);
    bool waits = ruling.verdict == ROUTE_NEEDS_APPROVAL && !transit->approved_by;
    const char *secret;

    if (ruling.verdict == ROUTE_REFUSED)
        return denial_by_rules(daemon, transit, &ruling);
    enum objection objection = credentials_lend(daemon, ruling.route, resident->agent->workspace, &secret);
    if (objection) {
        cleanup(freep) char *text = format("The credential '%s' %s. Only the operator can mend that.",
                                           transit->credential, objection_text(objection));

        return blameless_denial(daemon, transit, objection_reason(objection), text);
    }
    if (waits && resident->door.waiting_requests == MAX_WAITING_REQUESTS)
        return blameless_denial(daemon, transit, "too-many-approvals", "Too many requests are waiting for a person.");

    /* One that has waited was taken from the caps when it came. */
    struct transit_verdict verdict = {transit->approved_by ? "approved" : "listed", REASON_LISTED, ruling.allowed_at,
                                      .flags =
                                          (transit->approved_by ? 0 : REQUEST_CAPPED) | (waits ? REQUEST_WAITS : 0)};
    if (!transit_settle(daemon, transit, &verdict))
        return denial(daemon, transit, &verdict, NULL);
    if (waits) {
        approval_begin(daemon, transit);
        return channel_message("hold", transit->number);
    }
    transit->state = TRANSIT_OPEN;
    return permission(daemon, transit, ruling.route, secret);
}

/* A drop has reached the store and the agent's other connections before the agent hears of it. */
static void sync_if_due(struct daemon *daemon) {
    if (recorder_state(daemon->recorder).has_notes)
        daemon_sync(daemon);
}

void transits_on_request(struct daemon *daemon, json_object *message) {
    recorder_scan(daemon->recorder);
    sync_if_due(daemon);
    const struct resident *resident = doors_resident_of(daemon, message);
    if (!resident || transit_of(daemon, message)) {
        keeper_send(daemon, refusal("deny", json_number(message, "id"), "agent-ended", "This agent has ended."), -1);
        return;
    }
    json_object *answer = decide(daemon, transit_new(daemon, resident, message));
    if (text_equal(json_text(answer, "type"), "deny"))
        sync_if_due(daemon);
    keeper_send(daemon, answer, -1);
}

const char *transit_release(struct daemon *daemon, struct transit *transit) {
    json_object *answer = decide(daemon, transit);
    bool refused = text_equal(json_text(answer, "type"), "deny");

    keeper_send(daemon, answer, -1);
    return refused ? "it was refused after all; see `agentmon log --denied`" : NULL;
}

/* For what shows only once a request is under way. */
static void blame_afterwards(struct daemon *daemon, const struct transit *transit, const char *reason,
                             enum reason kind) {
    cleanup(freep) char *pattern = format("%s %s", reason, transit->request.route);

    transit_settle(daemon, transit, &(struct transit_verdict){reason, kind, TIER_NONE, .pattern = pattern});
}

static bool has_been_refused_often(struct door *door) {
    door->refused_at[door->refusal_count++ % UPSTREAM_REFUSALS] = clock_boot();
    return door->refusal_count >= UPSTREAM_REFUSALS &&
           door->refused_at[door->refusal_count % UPSTREAM_REFUSALS] + MINUTE >= clock_boot();
}

void transits_on_answer(struct daemon *daemon, json_object *message) {
    const struct transit *transit = transit_of(daemon, message);
    if (!transit || transit->state != TRANSIT_OPEN)
        return;
    struct resident *resident = transit_resident(daemon, transit);
    const char *error = json_text(message, "error");

    if (resident && error && text_equal(error, ERROR_SIMULATED)) {
        blame_afterwards(daemon, transit, "simulated", REASON_SIMULATED);
    } else if (resident && !error && has_been_refused_often(&resident->door)) {
        resident->door.refusal_count = 0;
        blame_afterwards(daemon, transit, "refused-upstream", REASON_REFUSED_UPSTREAM);
    }
    sync_if_due(daemon);
    if (transit->state == TRANSIT_OPEN)
        keeper_send(daemon, channel_message("proceed", json_number(message, "id")), -1);
}

void transits_on_result(struct daemon *daemon, json_object *message) {
    struct transit *transit = transit_of(daemon, message);

    if (!transit)
        return;
    if (transit->state == TRANSIT_WAITING) {
        approval_refuse(daemon, transit, "withdrawn", NULL, "the agent no longer waits for it");
    } else {
        transit_record_result(daemon, transit, message);
        transit_free(daemon, transit);
    }
    sync_if_due(daemon);
}

/* Why it can no longer go on, or NULL. A file that cannot be read for a moment, as in a rotation, is no reason. */
static const char *lost_ground(struct daemon *daemon, struct transit *transit) {
    const struct resident *resident = transit_resident(daemon, transit);

    if (!resident)
        return "agent-ended";
    enum objection objection =
        transit->credential
            ? credentials_objection(daemon, transit->credential, transit->upstream, resident->agent->workspace)
            : OBJECTION_NONE;
    if (objection)
        return objection_reason(objection);

    bool fell = transit_tier_now(daemon, transit) < transit->tier;
    if (!fell && transit->policy_version == resident->door.version) {
        transit->tier = transit_tier_now(daemon, transit);
        return NULL;
    }
    struct route_ruling ruling = transit_judge(daemon, transit);
    bool stands = transit->state == TRANSIT_OPEN && ruling.verdict != ROUTE_REFUSED &&
                  (ruling.verdict == ROUTE_ALLOWED || transit->approved_by) &&
                  text_equal(ruling.route->upstream, transit->upstream) &&
                  text_equal(ruling.route->credential.name ?: "", transit->credential ?: "");
    return stands ? NULL : fell ? "demoted" : "policy-changed";
}

void transits_review(struct daemon *daemon) {
    for_each_transit (daemon, transit) {
        const char *reason = transit->state == TRANSIT_CUT ? NULL : lost_ground(daemon, transit);

        if (transit->state == TRANSIT_WAITING && reason) {
            approval_refuse(daemon, transit, "cancelled", NULL, reason);
        } else if (transit->state == TRANSIT_WAITING && transit->deadline <= clock_boot()) {
            approval_refuse(daemon, transit, "expired", NULL, "nobody answered in time");
        } else if (reason) {
            transit->state = TRANSIT_CUT;
            transit->cut_for = reason;
            keeper_send(daemon, refusal("cut", transit->number, reason, "The request is no longer allowed."), -1);
        }
    }
}

void transits_end_all(struct daemon *daemon) {
    scoped_json *result = must(json_object_new_object());

    json_set_text(result, "error", "gateway-ended");
    for_each_transit (daemon, transit) {
        if (transit->state == TRANSIT_WAITING) {
            approval_refuse(daemon, transit, "cancelled", NULL, "gateway-ended");
        } else {
            transit_record_result(daemon, transit, result);
            transit_free(daemon, transit);
        }
    }
}
