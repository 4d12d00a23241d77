/* `approvals` and `approve`. */

#include "base/base64.h"
#include "base/log.h"
#include "cli/request.h"
#include "top/held_request.h"

static const struct listing approval_listing = {
    .when_empty = "No request waits for a person.",
    .columns =
        {
            {"ID", .key = "id"},
            {"WORKSPACE", .key = "workspace"},
            {"AGENT", .key = "agent"},
            {"SECONDS LEFT", .key = "secondsLeft", .is_number = true},
            {"BYTES", .key = "bytes", .is_number = true},
            {"REQUEST", .key = "pattern"},
        },
};

/* Leaves the last answer in `call`. */
static enum exit_code fetch(const char *id, struct buffer *out, struct call *call) {
    scoped_json *request = request_new("approvals");

    json_set_text(request, "id", id);
    for (;;) {
        size_t size = 0;

        json_set_number(request, "offset", out->size);
        enum exit_code code = request_call(request, call);
        if (code != EXIT_DONE)
            return code;
        cleanup(freep) char *part = base64_decode(json_text(call->done, "part") ?: "", &size);
        buffer_add(out, part, size);
        if ((int64_t)out->size >= json_number(call->done, "size"))
            return EXIT_DONE;
        if (!part || !size)
            return log_error(EXIT_NO, "the daemon gave only a part of the request");
        call_release(call);
    }
}

static void print_line(void *, const char *line) {
    puts(line);
}

static int show(const char *id, bool json) {
    cleanup(call_release) struct call call = {0};
    cleanup(buffer_release) struct buffer content = {0};
    enum exit_code code = fetch(id, &content, &call);

    if (code != EXIT_DONE)
        return code;
    if (json) {
        cleanup(freep) char *encoded = base64_encode(content.bytes, content.size);

        json_object_object_del(call.done, "part");
        json_set_text(call.done, "contentBase64", encoded);
        puts(json_line(call.done));
    } else {
        held_request_write(call.done, content.bytes, content.size, print_line, NULL);
        printf("\nTo send it: agentmon approve %s\nTo refuse:  agentmon approve %s --deny\n", id, id);
    }
    return EXIT_DONE;
}

static int approvals(const struct invocation *invocation) {
    if (invocation->operand_count)
        return show(invocation->operands[0], option_value(invocation, "json"));
    return request_list(invocation, &approval_listing);
}

const struct command approvals_command = {
    .name = "approvals",
    .operands = "[ID]",
    .summary = "List the requests that wait for a person, or show all that one would send",
    .max_operands = 1,
    .options = {{.name = "json", .help = "One JSON object a line"}, CLUSTER_OPTIONS},
    .run = approvals,
};

static int approve(const struct invocation *invocation) {
    scoped_json *request = request_from(invocation, "id");

    if (option_value(invocation, "deny"))
        json_set_text(request, "command", "deny");
    return request_perform(request);
}

const struct command approve_command = {
    .name = "approve",
    .operands = "ID",
    .summary = "Let one waiting request through, or refuse it",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        {
            {.name = "deny", .help = "Refuse it"},
            {.name = "reason", .value = "TEXT", .help = "For the record; with --deny, the agent reads it too"},
            CLUSTER_OPTIONS,
        },
    .run = approve,
};
