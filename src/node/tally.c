#include "node/tally.h"

#include "base/cleanup.h"
#include "base/memory.h"

struct workspace_tally *tally_of(struct tally *tally, const char *workspace, uint64_t now) {
    struct workspace_tally *row;

    HASH_FIND_STR(tally->workspaces, workspace, row);
    if (!row && HASH_COUNT(tally->workspaces) >= MAX_TALLIED_WORKSPACES) {
        workspace = OTHER_WORKSPACES;
        HASH_FIND_STR(tally->workspaces, workspace, row);
    }
    if (!row) {
        row = allocate(struct workspace_tally);
        row->name = text_copy(workspace);
        HASH_ADD_KEYPTR(hh, tally->workspaces, row->name, strlen(row->name), row);
    }
    row->used_at = now;
    return row;
}

void tally_decision(struct workspace_tally *row, const struct event *event) {
    unsigned action = event->action == ACTION_MAP ? ACTION_EXEC : event->action;

    if (action < COUNT_OF(row->decisions))
        row->decisions[action][reason_allows(event->reason)]++;
}

static void forget(struct tally *tally, struct workspace_tally *row) {
    HASH_DEL(tally->workspaces, row);
    free(row->name);
    free(row);
}

void tally_expire(struct tally *tally, uint64_t now) {
    struct workspace_tally *row, *next;

    if (HASH_COUNT(tally->workspaces) < MAX_TALLIED_WORKSPACES)
        return;
    HASH_ITER (hh, tally->workspaces, row, next)
        if (row->used_at + TALLY_KEPT <= now)
            forget(tally, row);
}

void tally_release(struct tally *tally) {
    while (tally->workspaces)
        forget(tally, tally->workspaces);
}
