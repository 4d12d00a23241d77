/* What a person sees and sends, from keys to lines, without a terminal. */

#include "top/fixture.h"
#include "top/keys.h"
#include "top/layout.h"
#include "top/width.h"

static struct model model;
static struct view view;

static void set_up(void) {
    scoped_json *alerts = parsed("[{'id':'7','workspace':'w','agents':['a','b'],'pattern':'exec /\\u001b[2J日本語'}]");

    model.node = parsed("{'node':'n\\n1','version':'1','agents':2,'alerts':1}");
    model_set_alerts(&model, alerts);
    sample(&model, SECOND,
           parsed("[{'kind':'agent','workspace':'w','name':'b','tier':'practice','granted':'live','refused':9},"
                  " {'kind':'agent','workspace':'w','name':'a','tier':'live','granted':'live','refused':1}]"));
    add_decision(&model, "deny", "/first");
    view_refresh(&view, &model);
}

static void tear_down(void) {
    view_release(&view);
    model_release(&model);
}

TestSuite(top, .init = set_up, .fini = tear_down);

/* Returns the request that the last key sent, if any. */
static json_object *type(const char *keys) {
    json_object *request = NULL;

    for (; *keys; keys++) {
        int key = *keys == '\n' ? PRESS_ENTER : *keys == '\033' ? PRESS_ESCAPE : (uint8_t)*keys;

        cr_assert_null(request);
        request = keys_press(&view, &model, key == '\b' ? PRESS_ERASE : key);
        view_refresh(&view, &model);
    }
    return request;
}

static void expect_sent(const char *keys, const char *expected) {
    scoped_json *request = type(keys);
    scoped_json *wanted = parsed("%s", expected);

    cr_expect(json_object_equal(request, wanted), "sent %s", json_line(request));
}

static bool shows(const char *text) {
    cleanup(screen_release) struct screen screen = {.width = 80};

    view_refresh(&view, &model);
    layout_screen(&screen, 24, &view, &model);
    for (size_t i = 0; i < screen.count; i++)
        if (strstr(screen.lines[i].text, text))
            return true;
    return false;
}

Test(top, a_promotion_needs_a_reason) {
    cr_expect_null(type("jp  \n"));
    cr_expect(shows("needs a reason"));
    expect_sent("oké\b\n", "{'command':'promote','name':'w/b','reason':'ok'}");
}

Test(top, nothing_is_sent_unless_confirmed) {
    cr_expect_null(type("d\033pwhy\033an"));
    expect_sent("ay", "{'command':'ack','id':'7'}");
}

Test(top, a_waiting_request_is_approved_only_once_all_of_it_is_shown) {
    scoped_json *alerts = parsed("[{'id':'r1','workspace':'w','trigger':'approval'}]");

    model_set_alerts(&model, alerts);
    view_refresh(&view, &model);
    expect_sent("a", "{'command':'approvals','id':'r1'}");
    cr_expect_null(type("y"));
    model.held = parsed("{'id':'r1','part':'YWI=','size':3}");
    cr_expect_null(type("y"));
    cr_expect(shows("Only its start") && shows("| ab"));
    json_set_number(model.held, "size", 2);
    expect_sent("y", "{'command':'approve','id':'r1'}");
    expect_sent("\n", "{'command':'approvals','id':'r1'}");
    expect_sent("n", "{'command':'deny','id':'r1'}");
}

Test(top, a_lockdown_is_confirmed_and_may_freeze) {
    cr_expect_null(type("L"));
    cr_expect(shows("Lock down w?"));
    cr_expect_null(type("\nLLaf"));
    expect_sent("Ly", "{'command':'lockdown','workspace':'w'}");
    expect_sent("Lf", "{'command':'lockdown','workspace':'w','freeze':true}");
    cr_expect_null(type("/nothing\nLy"));
}

Test(top, lockdowns_and_failing_sinks_are_shown_but_leave_room_for_the_panes) {
    json_object_put(model.node);
    model.node = parsed("{'lockdowns':[{'workspace':'*','frozen':true,'by':'root','reason':'a\\nb'}],"
                        " 'sinks':[{'name':'fine','waiting':1,'error':null},"
                        "          {'name':'chat','waiting':2,'error':'HTTP 503','failingSeconds':40}]}");
    cr_expect(shows("LOCKDOWN of all workspaces, frozen, by root: a\\x0ab"));
    cr_expect(shows("NOT ALERTING chat for 40s, 2 waiting: HTTP 503"));
    cr_expect_not(shows("fine"));

    for (int i = 0; i < 30; i++)
        json_object_array_add(json_field(model.node, "lockdowns", json_type_array), parsed("{'workspace':'w%d'}", i));
    cr_expect(shows("and 29 more"));
    cr_expect(shows("/first"));
}

Test(top, an_open_refusal_names_its_cause_its_process_and_the_rule_it_lacks) {
    scoped_json *event = parsed("{'type':'decision','verdict':'deny','action':'exec','target':'/opt/tool',"
                                " 'reason':'unlisted-program','pid':4711,'program':'/bin/sh'}");

    model_add_event(&model, event);
    type("\t\t\n");
    cr_expect(shows("(unlisted-program) by /bin/sh"));
    cr_expect(shows("4711"));
    cr_expect(shows("To allow: programs: [/opt/tool]"));
    type("\033\t\n");
    cr_expect_not(shows("To allow"));
}

Test(top, a_request_keeps_its_subject_when_the_rows_change) {
    type("d");
    sample(&model, 2 * SECOND, parsed("[{'kind':'agent','workspace':'w','name':'b'}]"));
    view_refresh(&view, &model);
    expect_sent("\n", "{'command':'demote','name':'w/a'}");
}

Test(top, the_cursor_follows_its_agent_through_a_sort) {
    type("ss");
    cr_expect_str_eq(json_text(json_object_array_get_idx(view.panes[PANE_AGENTS].rows, 0), "name"), "b");
    expect_sent("d\n", "{'command':'demote','name':'w/a'}");
}

Test(top, a_filter_narrows_the_rows_until_it_is_cleared) {
    type("/W/B\n");
    cr_expect_not(shows("/first"));
    expect_sent("d\n", "{'command':'demote','name':'w/b'}");
    type("\033");
    cr_expect(shows("/first"));
}

Test(top, a_pause_loses_nothing) {
    type(" ");
    add_decision(&model, "deny", "/second");
    cr_expect_not(shows("/second"));
    type(" ");
    cr_expect(shows("/second"));
}

Test(top, allowed_actions_show_on_request) {
    add_decision(&model, "allow", "/fine");
    cr_expect_not(shows("/fine"));
    type("v");
    cr_expect(shows("/fine"));
}

Test(top, the_detail_shows_what_the_row_cuts) {
    cleanup(freep) char *target = format("/%0300d/end", 0);

    add_decision(&model, "deny", target);
    cr_expect_not(shows("/end"));
    type("\t\t\n");
    cr_expect(shows("/end"));
}

Test(top, typing_stops_at_a_whole_character) {
    type("p");
    for (int i = 0; i < MAX_INPUT_BYTES; i++)
        type("日");
    cr_expect(shows("No room"));
    cr_expect_eq(strlen(view.reason), (MAX_INPUT_BYTES + 2) / 3 * 3);
}

Test(top, any_keys_at_any_size_fill_the_screen_exactly_with_inert_text) {
    static const char keys[] = "\t\t\n\033\033\b /?svadpLfyjkGg\xe6\x97\xff";
    unsigned seed = 1;

    add_decision(&model, "deny",
                 "/\033]0;x\a\xff/日本語🙂日本語🙂日本語🙂日本語🙂日本語🙂日本語🙂");
    for (int round = 0; round < 2000; round++) {
        cleanup(screen_release) struct screen screen = {.width = 1 + rand_r(&seed) % 130};
        int height = 1 + rand_r(&seed) % 30;

        json_object_put(type((char[]){keys[rand_r(&seed) % strlen(keys)], '\0'}));
        layout_screen(&screen, height, &view, &model);
        cr_assert_eq(screen.count, (size_t)height);
        for (int i = 0; i < height; i++) {
            cleanup(freep) char *inert = text_printable(screen.lines[i].text);

            if (!text_equal(inert, screen.lines[i].text) || width_of(inert) != screen.width)
                cr_assert_fail("round %d: %s", round, inert);
        }
    }
}

Test(width, a_wide_character_is_never_split) {
    cleanup(freep) char *cut = width_fit("日本語", 4);
    cleanup(freep) char *whole = width_fit("e\xcc\x81日", 4);

    cr_expect_str_eq(cut, "日~ ");
    cr_expect_str_eq(whole, "e\xcc\x81日 ");
}
