#include "top/keys.h"

#include <sys/param.h>

#include "control/client.h"
#include "outbox/notification.h"
#include "policy/advice.h"
#include "top/held_request.h"
#include "top/item.h"

#define CONTROL_U 0x15
#define FAR (1 << 24)

static int distance(int key, int page) {
    switch (key) {
    case PRESS_UP:
    case 'k':
        return -1;
    case PRESS_DOWN:
    case 'j':
        return 1;
    case PRESS_PAGE_UP:
        return -page;
    case PRESS_PAGE_DOWN:
        return page;
    case PRESS_HOME:
    case 'g':
        return -FAR;
    case PRESS_END:
    case 'G':
        return FAR;
    default:
        return 0;
    }
}

static size_t start_of_last_character(const char *text, size_t size) {
    while (size > 0 && (text[--size] & 0xc0) == 0x80)
        continue;
    return size;
}

static void edit(char text[static INPUT_SIZE], struct model *model, int key) {
    size_t size = strlen(text);

    if (key == CONTROL_U) {
        size = 0;
    } else if (key == PRESS_ERASE) {
        size = start_of_last_character(text, size);
    } else if (key >= ' ' && key <= UINT8_MAX) {
        bool continues_character = (key & 0xc0) == 0x80;
        uint32_t last;
        size_t start = start_of_last_character(text, size);

        /* A character that was begun may be finished, past the limit. */
        if (size < MAX_INPUT_BYTES ||
            (continues_character && size < INPUT_SIZE - 1 && !utf8_decode(text + start, size - start, &last)))
            text[size++] = key;
        else
            model_set_answer(model, "No room for more text.", true);
    }
    text[size] = '\0';
}

static void prepare_ack(struct view *view, struct model *model) {
    const char *id = json_text(pane_chosen(&view->panes[PANE_ALERTS]), "id");

    if (!id) {
        model_set_answer(model, "There is no alert to acknowledge.", true);
        return;
    }
    view->request = request_new("ack");
    json_set_text(view->request, "id", id);
    view->focus = PANE_ALERTS;
    view->mode = MODE_CONFIRM;
}

static void prepare_tier_change(struct view *view, struct model *model, const char *command) {
    cleanup(freep) char *subject = item_subject(pane_chosen(&view->panes[view->focus]));

    if (!subject) {
        model_set_answer(model, "Choose an agent first: Tab changes the pane.", true);
        return;
    }
    view->request = request_new(command);
    json_set_text(view->request, "name", subject);
    view->reason[0] = '\0';
    view->mode = MODE_REASON;
}

static void prepare_lockdown(struct view *view, struct model *model) {
    const char *workspace = json_text(pane_chosen(&view->panes[view->focus]), "workspace");

    if (!workspace) {
        model_set_answer(model, "Choose a row of the workspace first: Tab changes the pane.", true);
        return;
    }
    view->request = request_new("lockdown");
    json_set_text(view->request, "workspace", workspace);
    view->mode = MODE_CONFIRM;
}

static void open_page(struct view *view, enum mode mode) {
    /* The agent may have another root directory, or be on another machine, so no link is followed. */
    cleanup(adviser_release) struct adviser adviser = {.place.root_fd = -1};

    json_object_put(take_value(view->detail, json_object_get(pane_chosen(&view->panes[view->focus]))));
    free(view->advice);
    struct entry entry = entry_of(view->detail);
    view->advice = advice_on_decision(&adviser, &entry);
    view->page_first = 0;
    if (mode == MODE_HELP || view->detail)
        view->mode = mode;
}

/* Returns the question for what the chosen alert's request would send, or NULL if no such alert is chosen. */
static json_object *open_held(struct view *view) {
    json_object *alert = pane_chosen(&view->panes[PANE_ALERTS]);

    if (!field_is(alert, "trigger", APPROVAL_TRIGGER))
        return NULL;
    json_object *question = request_new("approvals");
    view->request = request_new("approve");
    json_set_text(question, "id", json_text(alert, "id"));
    json_set_text(view->request, "id", json_text(alert, "id"));
    view->focus = PANE_ALERTS;
    view->page_first = 0;
    view->mode = MODE_HELD;
    return question;
}

static void move_cursor(struct view *view, int key) {
    struct pane *pane = &view->panes[view->focus];
    int step = distance(key, pane->height);

    pane->cursor = MAX(0, MIN(pane->cursor + step, pane_size(pane) - 1));
    /* Nobody can pick a row from a list that runs. */
    if (view->focus == PANE_FEED && step != 0)
        view->is_paused = true;
}

static void browse(struct view *view, struct model *model, int key) {
    switch (key) {
    case '\t':
    case PRESS_BACK_TAB:
        view->focus = (view->focus + (key == '\t' ? 1 : PANE_COUNT - 1)) % PANE_COUNT;
        break;
    case PRESS_ENTER:
        open_page(view, MODE_DETAIL);
        break;
    case '?':
    case 'h':
        open_page(view, MODE_HELP);
        break;
    case '/':
        view->mode = MODE_FILTER;
        break;
    case PRESS_ESCAPE:
        view->filter[0] = '\0';
        view->is_paused = false;
        break;
    case ' ':
        view->is_paused = !view->is_paused;
        break;
    case 's':
        view->order = (view->order + 1) % ORDER_COUNT;
        break;
    case 'v':
        view->shows_allowed = !view->shows_allowed;
        break;
    case 'a':
        prepare_ack(view, model);
        break;
    case 'd':
    case 'p':
        prepare_tier_change(view, model, key == 'd' ? "demote" : "promote");
        break;
    case 'L':
        prepare_lockdown(view, model);
        break;
    case 'q':
        view->wants_quit = true;
        break;
    default:
        move_cursor(view, key);
    }
}

static json_object *conclude(struct view *view, bool is_confirmed) {
    scoped_json *request = take_ptr(view->request);

    view->mode = MODE_BROWSE;
    return is_confirmed ? take_ptr(request) : NULL;
}

static json_object *confirm(struct view *view, int key) {
    bool freezes = (key == 'f' || key == 'F') && field_is(view->request, "command", "lockdown");

    if (freezes)
        json_set_flag(view->request, "freeze", true);
    return conclude(view, freezes || key == 'y' || key == 'Y');
}

/* Nothing can be approved that is not on the page. */
static json_object *answer_held(struct view *view, struct model *model, int key) {
    json_object *held = model_held(model, json_text(view->request, "id"));

    view->page_first = MAX(0, view->page_first + distance(key, view->page_height));
    if (key == 'y' && !held_request_is_whole(held)) {
        model_set_answer(model, "Not approved: it is not all shown here. Use `agentmon approvals ID`.", true);
        return NULL;
    }
    if (key == 'n')
        json_set_text(view->request, "command", "deny");
    if (key == 'y' || key == 'n' || key == 'q' || key == PRESS_ESCAPE)
        return conclude(view, key == 'y' || key == 'n');
    return NULL;
}

static json_object *type_reason(struct view *view, struct model *model, int key) {
    const char *reason = view->reason + strspn(view->reason, " ");

    if (key == PRESS_ESCAPE)
        return conclude(view, false);
    if (key != PRESS_ENTER) {
        edit(view->reason, model, key);
        return NULL;
    }
    if (*reason == '\0' && field_is(view->request, "command", "promote")) {
        model_set_answer(model, "A promotion needs a reason.", true);
        return NULL;
    }
    if (*reason)
        json_set_text(view->request, "reason", reason);
    return conclude(view, true);
}

json_object *keys_press(struct view *view, struct model *model, int key) {
    json_object *question = NULL;

    model_set_answer(model, NULL, false);
    switch (view->mode) {
    case MODE_BROWSE:
        if (key == 'a' || (key == PRESS_ENTER && view->focus == PANE_ALERTS))
            question = open_held(view);
        if (question)
            return question;
        browse(view, model, key);
        break;
    case MODE_FILTER:
        edit(view->filter, model, key == PRESS_ESCAPE ? CONTROL_U : key);
        if (key == PRESS_ENTER || key == PRESS_ESCAPE)
            view->mode = MODE_BROWSE;
        break;
    case MODE_REASON:
        return type_reason(view, model, key);
    case MODE_CONFIRM:
        return confirm(view, key);
    case MODE_HELD:
        return answer_held(view, model, key);
    case MODE_DETAIL:
    case MODE_HELP:
        view->page_first = MAX(0, view->page_first + distance(key, view->page_height));
        if (key == PRESS_ESCAPE || key == PRESS_ENTER || key == 'q' || key == '?')
            view->mode = MODE_BROWSE;
        break;
    }
    return NULL;
}
