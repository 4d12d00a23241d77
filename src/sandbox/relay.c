#include "sandbox/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/log.h"

#define CHUNK_BYTES 16384
#define MAX_DRAINED_BYTES (256 << 10) /* more than a terminal holds; a process that is left may write for ever */

static bool is_pipe(int fd) {
    struct stat info;

    return fstat(fd, &info) == 0 && (S_ISFIFO(info.st_mode) || S_ISSOCK(info.st_mode));
}

static int duplicate(int fd) {
    return fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

/* Even with no terminal among its streams, a command could open /dev/tty. */
static void find_callers_terminal(struct relay *relay) {
    if (!isatty(STDIN_FILENO) || tcgetsid(STDIN_FILENO) == getsid(0))
        relay->keyboard = open("/dev/tty", O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (relay->keyboard < 0 && isatty(STDIN_FILENO))
        relay->keyboard = duplicate(STDIN_FILENO);
    relay->has_job_control = tcgetsid(relay->keyboard) == getsid(0);
    relay->screen = duplicate(isatty(STDOUT_FILENO)   ? STDOUT_FILENO
                              : isatty(STDERR_FILENO) ? STDERR_FILENO
                                                      : relay->keyboard);
    relay->shares_screen = is_pipe(STDOUT_FILENO) || is_pipe(STDERR_FILENO);
}

static bool has_settings(int fd, const struct termios *wanted) {
    struct termios now;

    return tcgetattr(fd, &now) == 0 && now.c_iflag == wanted->c_iflag && now.c_oflag == wanted->c_oflag &&
           now.c_lflag == wanted->c_lflag && memcmp(now.c_cc, wanted->c_cc, sizeof(now.c_cc)) == 0;
}

static void give_settings(struct relay *relay, int from) {
    if (tcgetattr(from, &relay->given) == 0)
        tcsetattr(relay->master, TCSANOW, &relay->given);
}

int relay_open(struct relay *relay, uid_t user, int *ret_terminal) {
    find_callers_terminal(relay);
    if (relay->screen < 0)
        return 0;
    relay->master = open("/dev/pts/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    cleanup(closep) int terminal = relay->master < 0 || unlockpt(relay->master) < 0
                                       ? -1
                                       : ioctl(relay->master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (terminal < 0 || fchown(terminal, user, -1) < 0)
        return log_error(-errno, "cannot make a terminal for the agent: %m");
    give_settings(relay, relay->keyboard >= 0 ? relay->keyboard : relay->screen);
    relay_resize(relay);
    *ret_terminal = take_fd(terminal);
    return 0;
}

static void hang_up(struct relay *relay) {
    closep(&relay->master);
    closep(&relay->keyboard);
    closep(&relay->screen);
    *relay = (struct relay){RELAY_CLOSED};
    log_return_carriage(false);
}

bool relay_is_in_foreground(struct relay *relay) {
    pid_t group = relay->has_job_control ? tcgetpgrp(relay->keyboard) : getpgrp();

    /* The session is over, and the terminal may be somebody else's by now. */
    if (group < 0)
        hang_up(relay);
    return group == getpgrp();
}

static bool is_readable(int fd) {
    return poll(&(struct pollfd){fd, POLLIN, 0}, 1, 0) > 0;
}

bool relay_has_unread_line(const struct relay *relay) {
    struct termios now;

    return tcgetattr(relay->keyboard, &now) == 0 && (now.c_lflag & ICANON) && is_readable(relay->keyboard);
}

static ssize_t read_keyboard(struct relay *relay) {
    ssize_t size = read(relay->keyboard, relay->typed + relay->typed_size, sizeof(relay->typed) - relay->typed_size);

    relay->typed_size += size > 0 ? size : 0;
    return size;
}

/* The switch to raw mode would turn an end of file that was typed ahead into a NUL. */
static void read_typed_ahead(struct relay *relay) {
    for (ssize_t size = 1; size > 0 && relay->typed_size < sizeof(relay->typed) && relay_has_unread_line(relay);)
        if ((size = read_keyboard(relay)) == 0)
            relay->typed[relay->typed_size++] = (char)relay->original.c_cc[VEOF];
}

void relay_take_keyboard(struct relay *relay) {
    if (relay->has_keyboard || tcgetattr(relay->keyboard, &relay->original) < 0)
        return;
    /* A job that began in the background has copied the settings of the shell's prompt. */
    if (has_settings(relay->master, &relay->given))
        give_settings(relay, relay->keyboard);
    read_typed_ahead(relay);
    relay->raw = relay->original;
    cfmakeraw(&relay->raw);
    relay->raw.c_cflag = relay->original.c_cflag;
    if (relay->shares_screen)
        relay->raw.c_oflag = relay->original.c_oflag;
    relay->has_keyboard = tcsetattr(relay->keyboard, TCSANOW, &relay->raw) == 0;
    log_return_carriage(relay->has_keyboard && !relay->shares_screen && isatty(STDERR_FILENO));
}

/* Settings that another program has made since are left alone. */
void relay_return_keyboard(struct relay *relay) {
    if (take_value(relay->has_keyboard, false) && relay_is_in_foreground(relay) &&
        has_settings(relay->keyboard, &relay->raw))
        tcsetattr(relay->keyboard, TCSANOW, &relay->original);
    log_return_carriage(false);
}

bool relay_resize(struct relay *relay) {
    struct winsize size;

    if (ioctl(relay->screen, TIOCGWINSZ, &size) < 0 || memcmp(&size, &relay->size, sizeof(size)) == 0)
        return false;
    relay->size = size;
    return ioctl(relay->master, TIOCSWINSZ, &size) == 0;
}

/* For a screen that will put them back. Returns the new size. */
static size_t drop_carriage_returns(char *bytes, size_t size) {
    size_t kept = 0;

    for (size_t i = 0; i < size; i++)
        if (bytes[i] != '\r' || i + 1 == size || bytes[i + 1] != '\n')
            bytes[kept++] = bytes[i];
    return kept;
}

/* Returns how many bytes the agent had written, or -1 with errno. */
static ssize_t show_output(struct relay *relay) {
    char bytes[CHUNK_BYTES];
    struct termios screen;
    ssize_t taken = read(relay->master, bytes, sizeof(bytes));

    if (taken <= 0)
        return taken;
    bool adds_returns = tcgetattr(relay->screen, &screen) == 0 && (screen.c_oflag & OPOST) && (screen.c_oflag & ONLCR);
    size_t size = adds_returns ? drop_carriage_returns(bytes, taken) : (size_t)taken;

    for (size_t shown = 0; shown < size;) {
        ssize_t more = write(relay->screen, bytes + shown, size - shown);

        if (more >= 0)
            shown += more;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){relay->screen, POLLOUT, 0}, 1, -1);
        else if (errno != EINTR)
            break;
    }
    return taken;
}

void relay_watch(const struct relay *relay, struct pollfd sources[static RELAY_SOURCES]) {
    bool has_room = relay->typed_size < sizeof(relay->typed);

    sources[0] = (struct pollfd){relay->has_keyboard && has_room ? relay->keyboard : -1, POLLIN, 0};
    sources[1] = (struct pollfd){relay->master, POLLIN | (relay->typed_size ? POLLOUT : 0), 0};
}

void relay_copy(struct relay *relay, const struct pollfd sources[static RELAY_SOURCES]) {
    if (sources[0].revents & (POLLHUP | POLLERR))
        hang_up(relay);
    else if (sources[0].revents && relay->has_keyboard)
        read_keyboard(relay);

    ssize_t sent = relay->typed_size ? write(relay->master, relay->typed, relay->typed_size) : 0;
    if (sent > 0)
        memmove(relay->typed, relay->typed + sent, relay->typed_size -= sent);
    if (sources[1].revents & ~POLLOUT)
        show_output(relay);
}

void relay_drain(struct relay *relay) {
    for (ssize_t total = 0, size; total < MAX_DRAINED_BYTES && (size = show_output(relay)) > 0;)
        total += size;
}

void relay_close(struct relay *relay) {
    relay_drain(relay);
    relay_return_keyboard(relay);
    hang_up(relay);
}
