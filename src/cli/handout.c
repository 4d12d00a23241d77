#include "cli/handout.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "control/client.h"
#include "record/segments.h"

#define FIRST_DESCRIPTOR 200 /* clear of those that scripts redirect, and that a program would open in their place */
#define MAX_WAITING_CLAIMS 1000
#define MAX_CLAIMS_OF_A_RUN 10000 /* each costs the daemon a sync, outside the agent's budget */
#define NOTE_PACE_MS 100          /* else the agent could spend this process's time, which no limit of its own covers */
#define RETRY_MS 1000
#define PATIENCE_MS 3000
#define PIPE_BYTES (64 << 10)
#define LARGEST_PIPE_BYTES (1 << 20)

int handout_open(struct handout *handout, uid_t user) {
    int ends[2];

    handout->prompt = memfd_create("agentmon-prompt", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (handout->prompt < 0 || pipe2(ends, O_CLOEXEC) < 0)
        return log_error(-errno, "cannot make the agent's prompt and notes: %m");
    handout->notes = ends[0];
    handout->notes_entrance = ends[1];
    /* Only a pipe's owner can open it again. */
    if (fchown(handout->notes, user, -1) < 0 || fcntl(handout->notes, F_SETFL, O_NONBLOCK) < 0)
        return log_error(-errno, "cannot give the agent its notes: %m");
    return 0;
}

static int name_in_environment(const char *variable, int fd) {
    int kept = fcntl(fd, F_DUPFD, MIN(FIRST_DESCRIPTOR, getdtablesize() / 2));

    if (kept < 0)
        return log_error(-errno, "cannot pass %s on: %m", variable);
    cleanup(freep) char *path = format("/proc/%d/fd/%d", getpid(), kept);
    return setenv(variable, path, true);
}

int handout_receive(const struct handout *handout) {
    return name_in_environment(PROMPT_VARIABLE, handout->prompt)
               ?: name_in_environment(NOTES_VARIABLE, handout->notes_entrance);
}

int handout_seal(struct handout *handout, json_object *started) {
    const char *text = json_text(started, "prompt") ?: "";

    handout->subject = json_object_get(json_part(started, "subject"));
    close(take_fd(handout->notes_entrance));
    int r = write_at(handout->prompt, text, strlen(text), 0);
    if (r >= 0 && fcntl(handout->prompt, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL) < 0)
        r = -errno;
    return r < 0 ? log_error(r, "cannot write the agent's prompt: %s", strerror(-r)) : 0;
}

static void end_line(struct handout *handout) {
    handout->line[take_value(handout->line_size, 0)] = '\0';
    if (!handout->line[strspn(handout->line, " \t\r")])
        return;
    if (handout->waiting_count < MAX_WAITING_CLAIMS && handout->taken++ < MAX_CLAIMS_OF_A_RUN)
        *array_append(handout->waiting, handout->waiting_count) = text_copy(handout->line);
    else
        handout->dropped++;
}

/* One read empties a pipe of the usual size. Returns whether there was anything. */
static bool read_notes(struct handout *handout) {
    char bytes[PIPE_BYTES];
    ssize_t size = handout->notes < 0 ? -1 : read(handout->notes, bytes, sizeof(bytes));

    for (ssize_t i = 0; i < size; i++)
        if (bytes[i] == '\n')
            end_line(handout);
        else if (handout->line_size + 1 < sizeof(handout->line))
            handout->line[handout->line_size++] = bytes[i] ?: ' ';
    if (size == 0)
        close(take_fd(handout->notes));
    return size > 0;
}

static json_object *request_for(const struct handout *handout, const char *waiting) {
    json_object *request = request_new("note");
    cleanup(freep) char *line = text_copy(waiting);
    const char *whole, *kind = claim_split(line, &whole);
    cleanup(freep) char *text = must(strndup(whole, MAX_CLAIM_BYTES));

    json_object_object_add(request, "subject", json_object_get(handout->subject));
    json_set_flag(request, "inside", true);
    json_set_text(request, "kind", kind);
    json_set_text(request, "text", text);
    return request;
}

/* False if the daemon is away, hung or cannot record. A hung one has the note, and must not get it twice. */
static bool deliver_first(struct handout *handout) {
    scoped_json *request = request_for(handout, handout->waiting[0]);
    cleanup(client_closep) struct client *client = NULL;
    scoped_json *reply = NULL;

    if (client_open(CONTROL_SOCKET, request, &client) < 0)
        return false;
    int r = client_receive(client, PATIENCE_MS, &reply);
    if (r != -EAGAIN && (r < 0 || json_number(reply, "exit") == EXIT_NO))
        return false;
    handout->dropped += json_text(reply, "error") != NULL;
    free(handout->waiting[0]);
    memmove(handout->waiting, handout->waiting + 1, --handout->waiting_count * sizeof(char *));
    return r >= 0;
}

int handout_tend(struct handout *handout) {
    uint64_t now = clock_boot();

    if (now < handout->rests_until)
        return (handout->rests_until - now) / MILLISECOND + 1;
    if (!read_notes(handout) && !handout->waiting_count)
        return 0;
    int rest_ms = !handout->waiting_count || deliver_first(handout) ? NOTE_PACE_MS : RETRY_MS;
    handout->rests_until = clock_boot() + rest_ms * MILLISECOND;
    return rest_ms;
}

void handout_finish(struct handout *handout) {
    for (size_t size = 0; size < LARGEST_PIPE_BYTES && read_notes(handout);)
        size += PIPE_BYTES;
    end_line(handout);
    while (handout->waiting_count && deliver_first(handout))
        continue;
    if (handout->dropped)
        log_line("%zu of the agent's notes are not in the record: only %d can wait, and %d a second are taken, up to "
                 "%d in all",
                 handout->dropped, MAX_WAITING_CLAIMS, 1000 / NOTE_PACE_MS, MAX_CLAIMS_OF_A_RUN);
    if (handout->waiting_count)
        log_line("%zu of the agent's notes are not in the record: no daemon could record them", handout->waiting_count);
}

void handout_release(struct handout *handout) {
    closep(&handout->prompt);
    closep(&handout->notes);
    closep(&handout->notes_entrance);
    json_object_put(handout->subject);
    texts_free(handout->waiting, handout->waiting_count);
}
