#include "top/pages.h"

#include "base/base64.h"
#include "base/memory.h"
#include "top/held_request.h"
#include "top/rows.h"

static void add_entry(struct screen *page, const char *name, const char *text) {
    cleanup(freep) char *label = format("  %-*s ", page->width < 60 ? 0 : 18, name);

    screen_add_wrapped(page, ROLE_PLAIN, label, text);
}

void page_detail(struct screen *page, json_object *item, const char *advice) {
    screen_add(page, ROLE_FOCUS, "Detail");
    if (json_text(item, "type")) {
        cleanup(freep) char *summary = event_summary(item);

        screen_add_wrapped(page, ROLE_HEADING, "  ", summary);
    }
    if (advice)
        screen_add_wrapped(page, ROLE_GOOD, "  To allow: ", advice);
    json_object_object_foreach (item, key, value) {
        cleanup(freep) char *text = value ? field_text(item, key) : NULL;

        add_entry(page, key, text ?: "none");
    }
}

/* What a long line of the request continues in is indented, so that it cannot pose as one of ours either. */
static void add_held_line(void *page, const char *line) {
    const char *sent = text_after(line, "| ");

    screen_add_wrapped(page, sent ? ROLE_PLAIN : ROLE_HEADING, sent ? "| " : "", sent ?: line);
}

void page_held(struct screen *page, json_object *held) {
    size_t size = 0;
    cleanup(freep) char *bytes = base64_decode(json_text(held, "part") ?: "", &size);

    screen_add(page, ROLE_FOCUS, "This request waits for a person");
    if (!held || !bytes)
        return;
    if (!held_request_is_whole(held))
        screen_add(page, ROLE_BANNER, "Only its start is shown: see `agentmon approvals %s`", json_text(held, "id"));
    held_request_write(held, bytes, size, add_held_line, page);
}

void page_help(struct screen *page) {
    static const char *const keys[][2] = {
        {"Tab, Shift-Tab", "Go to the next or the previous pane"},
        {"Up, Down, k, j", "Choose a row; in the feed, this pauses it"},
        {"PgUp, PgDn", "Move by a page"},
        {"Home, End, g, G", "Go to the first or the last row"},
        {"Enter", "Open the row; for a refusal, also what would allow it"},
        {"/", "Filter all panes by any text"},
        {"Space", "Pause or resume the feed"},
        {"Esc", "Cancel; clear the filter and resume"},
        {"v", "Show or hide allowed actions in the feed"},
        {"s", "Sort agents by workspace, recent or all refusals, or tier"},
        {"a", "Acknowledge the chosen alert, or answer its request"},
        {"d", "Demote the chosen agent by one tier"},
        {"p", "Promote it to its granted tier, with a reason"},
        {"L", "Lock down the workspace of the chosen row"},
        {"?, h", "Show this help"},
        {"q", "Quit"},
    };

    screen_add(page, ROLE_FOCUS, "Keys");
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        add_entry(page, keys[i][0], keys[i][1]);
}
