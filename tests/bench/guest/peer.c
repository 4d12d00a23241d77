/* The far end of the connections. Returns once it listens: one port closes at once, and the other reads to the end. */

#include <err.h>
#include <netinet/in.h>
#include <unistd.h>

#include "loads.h"

static void serve(unsigned port) {
    static char data[BULK_BYTES];
    struct sockaddr_in any = {.sin_family = AF_INET, .sin_port = htons(port)};
    int listener = socket(AF_INET, SOCK_STREAM, 0);

    if (bind(listener, (struct sockaddr *)&any, sizeof(any)) < 0 || listen(listener, 16) < 0)
        err(1, "cannot listen on port %u", port);
    if (fork() != 0)
        return;
    for (;;) {
        int fd = accept(listener, NULL, NULL);

        while (port == SWALLOWING_PORT && read(fd, data, sizeof(data)) > 0) {
        }
        close(fd);
    }
}

int main(void) {
    serve(CLOSING_PORT);
    serve(SWALLOWING_PORT);
    return 0;
}
