#include "cli/run_drops.h"

#include "kernel/pinned_tier.h"
#include "store/drop_notes.h"

void drop_watch_look(struct drop_watch *watch, bool has_ended) {
    union tier_word now;

    if (pinned_tier(watch->slot, watch->serial, &now) == 0 && now.bits != watch->noted.bits &&
        (has_ended || now.tier < now.granted) && drop_note_save(watch->serial, now) == 0)
        watch->noted = now;
}
