#include "top/terminal.h"

#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <wchar.h>

#define NCURSES_WIDECHAR 1
#include <curses.h>

#include "base/log.h"
#include "top/keys.h"
#include "top/width.h"

#define DEFAULT_COLOUR (-1)
#define ESCAPE_DELAY_MS 50
#define CONTROL_L '\f'

/* The attributes alone tell the roles apart well enough where there is no colour. */
static const struct {
    short colour;
    attr_t attributes;
} styles[ROLE_COUNT] = {
    [ROLE_PLAIN] = {DEFAULT_COLOUR, A_NORMAL},       [ROLE_TITLE] = {COLOR_CYAN, A_UNDERLINE},
    [ROLE_FOCUS] = {COLOR_CYAN, A_REVERSE | A_BOLD}, [ROLE_HEADING] = {DEFAULT_COLOUR, A_BOLD},
    [ROLE_QUIET] = {DEFAULT_COLOUR, A_DIM},          [ROLE_GOOD] = {COLOR_GREEN, A_NORMAL},
    [ROLE_NOTICE] = {COLOR_YELLOW, A_BOLD},          [ROLE_ALARM] = {COLOR_RED, A_BOLD},
    [ROLE_BANNER] = {COLOR_RED, A_REVERSE | A_BOLD}, [ROLE_CURSOR] = {DEFAULT_COLOUR, A_REVERSE},
};

static bool start_colours(void) {
    const char *no_colour = getenv("NO_COLOR");

    if ((no_colour && *no_colour) || !has_colors() || start_color() == ERR || use_default_colors() == ERR)
        return false;
    for (enum role role = 0; role < ROLE_COUNT; role++)
        init_pair(role + 1, styles[role].colour, DEFAULT_COLOUR);
    return true;
}

int terminal_open(struct terminal *ret) {
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return log_error(-ENOTTY, "top needs a terminal; `agentmon top --once` prints a snapshot");

    setlocale(LC_CTYPE, "");
    struct terminal terminal = {.session = newterm(NULL, stdout, stdin)};
    if (!terminal.session || !tigetstr("cup")) {
        terminal_close(&terminal);
        return log_error(-ENOTTY, "top cannot draw on a terminal of type '%s'; set TERM=xterm, or use --once",
                         getenv("TERM") ? getenv("TERM") : "");
    }
    terminal.has_colour = start_colours();
    terminal.has_unicode = text_equal(nl_langinfo(CODESET), "UTF-8");
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, true);
    nodelay(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    *ret = terminal;
    return 0;
}

void terminal_close(struct terminal *terminal) {
    if (terminal->session) {
        endwin();
        delscreen(take_ptr(terminal->session));
    }
}

void terminal_size(int *ret_width, int *ret_height) {
    getmaxyx(stdscr, *ret_height, *ret_width);
}

/* What the terminal cannot show becomes a question mark for each of its columns, so that tables stay aligned. */
static void draw_text(const struct terminal *terminal, const char *text) {
    for (size_t left = strlen(text); left > 0;) {
        uint32_t character = '?';
        size_t length = utf8_decode(text, left, &character);

        if (character < 0x80 || (terminal->has_unicode && wcwidth(character) >= 0))
            addnwstr(&(wchar_t){character}, 1);
        else
            addnstr("??", width_of_character(character));
        text += length ?: 1;
        left -= length ?: 1;
    }
}

void terminal_draw(const struct terminal *terminal, const struct screen *screen) {
    erase();
    for (size_t i = 0; i < screen->count; i++) {
        enum role role = screen->lines[i].role;

        attr_set(styles[role].attributes, terminal->has_colour ? role + 1 : 0, NULL);
        move(i, 0);
        draw_text(terminal, screen->lines[i].text);
    }
    refresh();
}

int terminal_key(void) {
    static const int names[][2] = {
        {KEY_UP, PRESS_UP},     {KEY_DOWN, PRESS_DOWN}, {KEY_PPAGE, PRESS_PAGE_UP},   {KEY_NPAGE, PRESS_PAGE_DOWN},
        {KEY_HOME, PRESS_HOME}, {KEY_END, PRESS_END},   {KEY_BTAB, PRESS_BACK_TAB},   {KEY_ENTER, PRESS_ENTER},
        {'\n', PRESS_ENTER},    {'\033', PRESS_ESCAPE}, {KEY_BACKSPACE, PRESS_ERASE}, {'\b', PRESS_ERASE},
        {'\177', PRESS_ERASE},
    };

    for (int key; (key = getch()) != ERR;) {
        for (size_t i = 0; i < COUNT_OF(names); i++)
            if (names[i][0] == key)
                return names[i][1];
        if (key == CONTROL_L)
            clearok(curscr, true);
        else if (key <= UINT8_MAX)
            return key;
    }
    return -EAGAIN;
}
