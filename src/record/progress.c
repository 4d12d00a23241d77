#include "record/progress.h"

#include <stdbool.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"

#define FIRST_DELAY (500 * MILLISECOND)
#define REDRAW_DELAY (100 * MILLISECOND)
#define ERASE_LINE "\r\033[K"

static uint64_t due = UINT64_MAX;
static bool is_shown;

void progress_start(void) {
    struct stat output;
    bool is_piped = fstat(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode);

    due = isatty(STDERR_FILENO) && !is_piped ? clock_boot() + FIRST_DELAY : UINT64_MAX;
}

void progress_show(size_t done, size_t total) {
    if (clock_boot() < due)
        return;
    fprintf(stderr, ERASE_LINE "Reading the record: %zu%% (%zu of %zu segments)", 100 * done / total, done, total);
    is_shown = true;
    due = clock_boot() + REDRAW_DELAY;
}

void progress_clear(void) {
    if (take_value(is_shown, false))
        fputs(ERASE_LINE, stderr);
}
