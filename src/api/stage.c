#include "api/stage.h"

#include "api/requests.h"
#include "node/node.h"
#include "node/recorder.h"

void handle_stage(const struct request *request) {
    static const char *const told[] = {"workspace", "workload", "agent", "run", "event", "id", "directory"};
    struct fields fields = {0};
    const char *reason;

    if (connection_peer(request->connection)->uid != 0) {
        connection_fail(request->connection, EXIT_NO, "stages need root");
        return;
    }
    if (!request_reason(request, &reason))
        return;
    for (size_t i = 0; i < COUNT_OF(told); i++)
        fields_text(&fields, told[i], json_text(request->body, told[i]));
    if (json_field(request->body, "changes", json_type_int)) {
        fields_number(&fields, "changes", json_number(request->body, "changes"));
        fields_flag(&fields, "overwrite", json_flag(request->body, "overwrite"));
    }
    fields_text(&fields, "by", request->person);
    if (reason)
        fields_text(&fields, "reason", reason);
    recorder_note(node_recorder(request->node), "stage", 0, &fields);
    connection_done(request->connection, NULL);
}
