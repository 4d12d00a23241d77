/* What `uninstall` does about stages. Each logs why it failed. */

#include <errno.h>

#include "base/log.h"
#include "cli/stages.h"

int uninstall_check_stages(void) {
    cleanup(stages_release) struct stages stages = {0};
    int r = stages_load(&stages) == EXIT_DONE ? 0 : -EIO;

    for (size_t i = 0; i < stages.count; i++) {
        const struct stage *stage = stages.items[i];

        if (stage_agent_runs(stage) || stage_is_locked(stage))
            r = log_error(-EBUSY, "the stage %s is in use; end its agent before --purge", stage->id);
        else if (stage->phase != PHASE_OPEN && stage->phase != PHASE_REMOVING)
            r = log_error(-EBUSY,
                          "%s is half committed; before --purge, start the daemon and run `agentmon stage commit %s`",
                          json_text(stage->fields, "directory"), stage->id);
    }
    return r;
}

int uninstall_stages(bool purges) {
    cleanup(stages_release) struct stages stages = {0};
    int r = stages_load(&stages) == EXIT_DONE ? 0 : -EIO;

    for (size_t i = 0; i < stages.count; i++) {
        struct stage *stage = stages.items[i];
        cleanup(freep) char *directory = text_printable(json_text(stage->fields, "directory"));

        if (purges && stage_remove(stage) < 0)
            r = -EIO;
        else
            printf("The stage %s of %s %s.\n", stage->id, directory,
                   purges ? "is discarded" : "stays; committing or discarding it takes a daemon");
    }
    return r;
}
