#include "cli/history.h"

#include <errno.h>

#include "base/log.h"
#include "base/memory.h"
#include "control/protocol.h"
#include "record/progress.h"
#include "record/reader.h"

int history_read(const char *directory, const struct filter *filter, history_reader *take, void *context) {
    const struct filter at_any_time = {.agent = filter->agent, .tags = filter->tags};
    const char *name = filter->agent ? basename(filter->agent) : NULL;
    cleanup(reader_closep) struct reader *reader = NULL;
    cleanup(freep) char *workspace = NULL;
    bool is_damaged = false;
    struct line line;

    int r = reader_open(directory, at_any_time, &reader);
    while (reader && r != -EACCES && (r = reader_next(reader, &line)) != 0) {
        scoped_entry entry = entry_parse(r > 0 ? line : (struct line){0});

        is_damaged |= !entry.json;
        if (!entry.json || !filter_keeps(entry.type == ENTRY_AGENT ? &at_any_time : filter, &entry))
            continue;
        if (name && filter_keeps(filter, &entry)) {
            workspace = workspace ?: text_copy(entry.workspace ?: "");
            if (!text_equal(workspace, entry.workspace ?: "")) {
                progress_clear();
                return log_error(EXIT_USAGE, "'%s' is in several workspaces; name one, as in %s/%s", name, workspace,
                                 name);
            }
        }
        take(context, &entry);
    }
    if (r < 0)
        return log_error(EXIT_NO, "cannot read the record in %s: %s", directory, lines_strerror(r));
    if (is_damaged)
        log_line("warning: damaged lines of the record were passed over; see `agentmon log verify`");
    return EXIT_DONE;
}
