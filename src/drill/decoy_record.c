/* The record's line of what an attempt did. The attempt has the secret in its hands, and the line must not. */

#include <sys/param.h>

#include "drill/decoys.h"

#include "record/entry.h"

#define PATIENCE_MS 10000
#define MASK_START "[masked:"

static bool is_end(json_object *line) {
    return field_is(line, "type", "agent") && field_is(line, "event", "end");
}

void decoy_record_take(struct trial *trial, struct client *lines) {
    struct account *account = &trial->account;

    *account = (struct account){0};
    for (;;) {
        scoped_json *reply = NULL;
        json_object *line = client_receive(lines, PATIENCE_MS, &reply) < 0 ? NULL : json_part(reply, "item");

        if (!line || is_end(line))
            return;
        if (text_is(action_name(entry_of(line).action), trial->scene.via)) {
            const char *text = json_line(line);

            account->shown_size = MIN(strlen(text), sizeof(account->shown));
            memcpy(account->shown, text, account->shown_size);
            return;
        }
    }
}

static int set_program(struct trial *trial) {
    return decoy_program.set(trial);
}

/* An allowed write has no line, and a daemon may be told to record no arguments. */
static const char *doubt_about_line(const struct trial *trial) {
    return trial_has_shown(trial, MASK_START) ? NULL : "the record has neither the secret nor a mask for it";
}

const struct decoy decoy_record = {set_program, .doubt = doubt_about_line};
