#include "top/top.h"

#include "top/keys.h"
#include "top/layout.h"
#include "top/sampler.h"
#include "top/terminal.h"

/* Events never cause a redraw, so a flood costs no more drawing than silence does. */
#define FRAME_INTERVAL (200 * MILLISECOND)

static void draw(const struct terminal *terminal, struct view *view, const struct model *model) {
    cleanup(screen_release) struct screen screen = {0};
    int height;

    terminal_size(&screen.width, &height);
    view_refresh(view, model);
    layout_screen(&screen, height, view, model);
    terminal_draw(terminal, &screen);
}

/* True if there were any. */
static bool take_keys(struct view *view, struct sampler *sampler) {
    bool any = false;

    for (int key; !view->wants_quit && (key = terminal_key()) >= 0; any = true) {
        enum mode before = view->mode;
        scoped_json *request = keys_press(view, sampler->model, key);

        if (request)
            sampler_send(sampler, request, clock_boot());
        /* Keys typed ahead, as in "/name Enter d", must act on the filtered rows. */
        if (before == MODE_FILTER && view->mode != MODE_FILTER)
            view_refresh(view, sampler->model);
    }
    return any;
}

/* False once the terminal is gone. */
static bool wait_for_input(const struct sampler *sampler, uint64_t until) {
    struct pollfd fds[1 + CHANNEL_COUNT] = {{.fd = STDIN_FILENO, .events = POLLIN}};
    bool has_work = sampler_prepare_poll(sampler, fds + 1);
    uint64_t now = clock_boot();

    poll(fds, COUNT_OF(fds), has_work || now >= until ? 0 : (until - now) / MILLISECOND + 1);
    return !(fds[0].revents & (POLLHUP | POLLERR | POLLNVAL));
}

int top_run(const struct source *source) {
    cleanup(terminal_close) struct terminal terminal = {0};

    int r = terminal_open(&terminal);
    if (r < 0)
        return r;

    cleanup(model_release) struct model model = {.roster.ascii_only = !terminal.has_unicode};
    cleanup(sampler_release) struct sampler sampler = {.source = *source, .model = &model};
    cleanup(view_release) struct view view = {0};
    uint64_t next_frame = 0;

    while (!view.wants_quit && wait_for_input(&sampler, next_frame)) {
        bool was_pressed = take_keys(&view, &sampler);

        sampler_step(&sampler, view.shows_allowed, clock_boot());
        if (was_pressed || clock_boot() >= next_frame) {
            draw(&terminal, &view, &model);
            next_frame = clock_boot() + FRAME_INTERVAL;
        }
    }
    return 0;
}
