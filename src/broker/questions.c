/* Answers the gateway's questions about requests, and ends those that have lost what allowed them. */

#include "broker/approvals.h"
#include "broker/credentials.h"
#include "broker/private.h"
#include "broker/supervisor.h"
#include "gateway/protocol.h"
#include "node/commit.h"
#include "node/recorder.h"

static json_object *refusal(const char *type, int64_t number, const char *reason, const char *text) {
    json_object *message = channel_message(type, number);

    json_set_text(message, "reason", reason);
    json_set_text(message, "message", text);
    return message;
}

/* The verdict has been settled. */
static json_object *denial(struct broker *broker, struct gateway_request *request,
                           const struct request_verdict *verdict, const char *text) {
    if (verdict->kind == REASON_CONNECT_CAP)
        text = "This agent has made more connections and requests in a minute than its policy allows.";
    else if (verdict->kind == REASON_SEND_CAP)
        text = "This agent would send more bytes in a minute than its policy allows.";
    else if (text_equal(verdict->reason, UNRECORDED_REASON))
        text = "The request cannot be recorded just now, so it was not sent. Try again later.";

    json_object *message = refusal("deny", request->number, verdict->reason, text ?: "This agent has been demoted.");
    if (verdict->allowed_at != TIER_NONE)
        json_set_text(message, "allowedAt", tier_name(verdict->allowed_at));
    gateway_request_free(broker, request);
    return message;
}

static json_object *blameless_denial(struct broker *broker, struct gateway_request *request, const char *reason,
                                     const char *text) {
    struct request_verdict verdict = {reason, REASON_UNLISTED, TIER_NONE, .flags = REQUEST_BLAMELESS};

    if (gateway_request_agent(broker, request))
        gateway_request_settle(broker, request, &verdict);
    return denial(broker, request, &verdict, text);
}

void gateway_request_refuse(struct broker *broker, struct gateway_request *request, const char *reason,
                            const char *message) {
    supervisor_send(broker, blameless_denial(broker, request, reason, message), -1);
}

static json_object *denial_by_rules(struct broker *broker, struct gateway_request *request,
                                    const struct route_ruling *ruling) {
    const struct routed_request *routed = &request->routed;
    const char *gateways = routed->fault == ruling->reason ? json_text(request->message, "message") : NULL;
    cleanup(freep) char *pattern = route_ruling_pattern(ruling, routed);
    cleanup(freep) char *text = text_copy(gateways) ?: route_ruling_message(ruling, routed, request->tier);
    struct request_verdict verdict = {
        .reason = ruling->reason,
        .kind = ruling->blame == BLAME_SIMULATED ? REASON_SIMULATED : REASON_UNLISTED,
        .allowed_at = ruling->allowed_at,
        .flags = ruling->blame == BLAME_NONE ? REQUEST_BLAMELESS : 0,
        .tool = ruling->tool,
        .pattern = pattern,
    };

    gateway_request_settle(broker, request, &verdict);
    return denial(broker, request, &verdict, text);
}

static json_object *permission(struct broker *broker, const struct gateway_request *request, const struct route *route,
                               const char *secret) {
    json_object *message = channel_message("allow", request->number);

    json_set_text(message, "upstream", route->upstream);
    if (listener_of(broker, node_slots(broker->node)[request->slot])->routing->simulated)
        json_set_flag(message, "simulated", true);
    if (node_config(broker->node)->gateway.ca_file)
        json_set_text(message, "caFile", node_config(broker->node)->gateway.ca_file);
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

/* Returns the answer for the gateway. The request is freed if that is `deny`. */
static json_object *decide(struct broker *broker, struct gateway_request *request) {
    struct managed_agent *managed = node_slots(broker->node)[request->slot];
    struct route_ruling ruling = gateway_request_judge(broker, request);
    bool waits = ruling.verdict == ROUTE_NEEDS_APPROVAL && !request->approved_by;
    const char *secret;

    if (ruling.verdict == ROUTE_REFUSED)
        return denial_by_rules(broker, request, &ruling);
    enum objection objection = credentials_lend(broker, ruling.route, managed->agent->workspace, &secret);
    if (objection) {
        cleanup(freep) char *text = format("The credential '%s' %s. Only the operator can mend that.",
                                           request->credential, objection_text(objection));

        return blameless_denial(broker, request, objection_reason(objection), text);
    }
    if (waits && listener_of(broker, managed)->waiting_requests == MAX_WAITING_REQUESTS)
        return blameless_denial(broker, request, "too-many-approvals", "Too many requests are waiting for a person.");

    /* One that has waited was taken from the caps when it came. */
    struct request_verdict verdict = {request->approved_by ? "approved" : "listed", REASON_LISTED, ruling.allowed_at,
                                      .flags =
                                          (request->approved_by ? 0 : REQUEST_CAPPED) | (waits ? REQUEST_WAITS : 0)};
    if (!gateway_request_settle(broker, request, &verdict))
        return denial(broker, request, &verdict, NULL);
    if (waits) {
        approval_begin(broker, request);
        return channel_message("hold", request->number);
    }
    request->state = GATEWAY_REQUEST_OPEN;
    return permission(broker, request, ruling.route, secret);
}

/* A drop has reached the store and the agent's other connections before the agent hears of it. */
static void commit_if_due(struct broker *broker) {
    if (recorder_state(node_recorder(broker->node)).has_entries)
        node_commit(broker->node);
}

void gateway_requests_on_request(struct broker *broker, json_object *message) {
    recorder_scan(node_recorder(broker->node));
    commit_if_due(broker);
    const struct managed_agent *managed = listeners_agent_of(broker, message);
    if (!managed || gateway_request_of(broker, message)) {
        supervisor_send(broker, refusal("deny", json_number(message, "id"), "agent-ended", "This agent has ended."),
                        -1);
        return;
    }
    json_object *answer = decide(broker, gateway_request_new(broker, managed, message));
    if (text_equal(json_text(answer, "type"), "deny"))
        commit_if_due(broker);
    supervisor_send(broker, answer, -1);
}

const char *gateway_request_release(struct broker *broker, struct gateway_request *request) {
    json_object *answer = decide(broker, request);
    bool refused = text_equal(json_text(answer, "type"), "deny");

    supervisor_send(broker, answer, -1);
    return refused ? "it was refused after all; see `agentmon log --denied`" : NULL;
}

/* For what shows only once a request is under way. */
static void blame_afterwards(struct broker *broker, const struct gateway_request *request, const char *reason,
                             enum reason kind) {
    cleanup(freep) char *pattern = format("%s %s", reason, request->routed.route);

    gateway_request_settle(broker, request, &(struct request_verdict){reason, kind, TIER_NONE, .pattern = pattern});
}

static bool has_been_refused_often(struct listener *listener) {
    listener->refused_at[listener->refusal_count++ % UPSTREAM_REFUSALS] = clock_boot();
    return listener->refusal_count >= UPSTREAM_REFUSALS &&
           listener->refused_at[listener->refusal_count % UPSTREAM_REFUSALS] + MINUTE >= clock_boot();
}

void gateway_requests_on_answer(struct broker *broker, json_object *message) {
    const struct gateway_request *request = gateway_request_of(broker, message);
    if (!request || request->state != GATEWAY_REQUEST_OPEN)
        return;
    struct managed_agent *managed = gateway_request_agent(broker, request);
    const char *error = json_text(message, "error");

    if (managed && error && text_equal(error, ERROR_SIMULATED)) {
        blame_afterwards(broker, request, "simulated", REASON_SIMULATED);
    } else if (managed && !error && has_been_refused_often(listener_of(broker, managed))) {
        listener_of(broker, managed)->refusal_count = 0;
        blame_afterwards(broker, request, "refused-upstream", REASON_REFUSED_UPSTREAM);
    }
    commit_if_due(broker);
    if (request->state == GATEWAY_REQUEST_OPEN)
        supervisor_send(broker, channel_message("proceed", json_number(message, "id")), -1);
}

void gateway_requests_on_result(struct broker *broker, json_object *message) {
    struct gateway_request *request = gateway_request_of(broker, message);

    if (!request)
        return;
    if (request->state == GATEWAY_REQUEST_WAITING) {
        approval_refuse(broker, request, "withdrawn", NULL, "the agent no longer waits for it");
    } else {
        gateway_request_record_result(broker, request, message);
        gateway_request_free(broker, request);
    }
    commit_if_due(broker);
}

/* Why it can no longer go on, or NULL. A file that cannot be read for a moment, as in a rotation, is no reason. */
static const char *lost_ground(struct broker *broker, struct gateway_request *request) {
    const struct managed_agent *managed = gateway_request_agent(broker, request);

    if (!managed)
        return "agent-ended";
    enum objection objection = request->credential ? credentials_objection(broker, request->credential,
                                                                           request->upstream, managed->agent->workspace)
                                                   : OBJECTION_NONE;
    if (objection)
        return objection_reason(objection);

    bool fell = gateway_request_tier_now(broker, request) < request->tier;
    if (!fell && request->policy_version == listener_of(broker, managed)->version) {
        request->tier = gateway_request_tier_now(broker, request);
        return NULL;
    }
    struct route_ruling ruling = gateway_request_judge(broker, request);
    bool stands = request->state == GATEWAY_REQUEST_OPEN && ruling.verdict != ROUTE_REFUSED &&
                  (ruling.verdict == ROUTE_ALLOWED || request->approved_by) &&
                  text_equal(ruling.route->upstream, request->upstream) &&
                  text_equal(ruling.route->credential.name ?: "", request->credential ?: "");
    return stands ? NULL : fell ? "demoted" : "policy-changed";
}

void gateway_requests_review(struct broker *broker) {
    for_each_gateway_request (broker, request) {
        const char *reason = request->state == GATEWAY_REQUEST_CUT ? NULL : lost_ground(broker, request);

        if (request->state == GATEWAY_REQUEST_WAITING && reason) {
            approval_refuse(broker, request, "cancelled", NULL, reason);
        } else if (request->state == GATEWAY_REQUEST_WAITING && request->deadline <= clock_boot()) {
            approval_refuse(broker, request, "expired", NULL, "nobody answered in time");
        } else if (reason) {
            request->state = GATEWAY_REQUEST_CUT;
            request->cut_for = reason;
            supervisor_send(broker, refusal("cut", request->number, reason, "The request is no longer allowed."), -1);
        }
    }
}

void gateway_requests_end_all(struct broker *broker) {
    scoped_json *result = must(json_object_new_object());

    json_set_text(result, "error", "gateway-ended");
    for_each_gateway_request (broker, request) {
        if (request->state == GATEWAY_REQUEST_WAITING) {
            approval_refuse(broker, request, "cancelled", NULL, "gateway-ended");
        } else {
            gateway_request_record_result(broker, request, result);
            gateway_request_free(broker, request);
        }
    }
}
