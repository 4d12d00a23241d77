#include "cli/request.h"

#include "base/log.h"
#include "cli/table.h"
#include "cluster/remote.h"

void request_copy_options(json_object *request, const struct invocation *invocation, const char *const names[]) {
    for (; *names; names++)
        if (option_value(invocation, *names))
            json_set_text(request, *names, option_value(invocation, *names));
}

json_object *request_from(const struct invocation *invocation, const char *operand_key) {
    json_object *request = request_new(invocation->command->name);

    for (size_t i = 0; i < invocation->option_count; i++)
        json_set_text(request, invocation->options[i].name, invocation->options[i].value);
    json_set_text(request, operand_key, invocation->operands[0]);
    return request;
}

static enum exit_code call_destination(json_object *request, struct call *ret) {
    return destination_cluster() ? remote_call(destination_cluster(), request, ret) : client_call(request, ret);
}

enum exit_code request_call(json_object *request, struct call *ret) {
    enum exit_code code = call_destination(request, ret);

    return code == EXIT_DONE ? code : log_error(code, "%s", ret->error);
}

enum exit_code request_perform(json_object *request) {
    cleanup(call_release) struct call call = {0};
    enum exit_code code = call_destination(request, &call);

    /* What was done before a failure stays done, so it is told too. */
    for_each_element (call.items, item) {
        cleanup(freep) char *inert = text_printable(json_text(item, "message") ?: "");

        puts(inert);
    }
    return code == EXIT_DONE ? code : log_error(code, "%s", call.error);
}

int request_perform_on_name(const struct invocation *invocation) {
    scoped_json *request = request_from(invocation, "name");

    return request_perform(request);
}

enum exit_code request_list(const struct invocation *invocation, const struct listing *listing) {
    scoped_json *request = request_new(invocation->command->name);
    cleanup(call_release) struct call call = {0};
    enum exit_code code = request_call(request, &call);

    if (code != EXIT_DONE)
        return code;
    if (option_value(invocation, "json"))
        table_print_json(stdout, call.items);
    else
        table_print(stdout, listing, call.items);
    if (listing->print_remarks && !option_value(invocation, "json"))
        listing->print_remarks(stdout, call.items);
    return EXIT_DONE;
}

void ask_daemon_to_flush(void) {
    scoped_json *request = request_new("flush");
    cleanup(call_release) struct call call = {0};

    client_call(request, &call);
}
