#include "api/requests.h"
#include "node/recorder.h"

void handle_stage(const struct request *request) {
    struct entry entry = entry_of(request->body); /* the request tells of the stage under the record's keys */

    if (connection_peer(request->connection)->uid != 0) {
        call_fail(request->call, EXIT_NO, "stages need root");
        return;
    }
    if (!request_reason(request, &entry.reason))
        return;
    entry.type = ENTRY_STAGE;
    entry.by = request->person;
    recorder_queue(node_recorder(request->node), 0, &entry);
}
