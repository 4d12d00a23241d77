/* What holds a pod's namespaces open. As process 1 it gets only the signals that it handles. */

#include <signal.h>
#include <unistd.h>

int main(void) {
    signal(SIGTERM, _exit);
    signal(SIGCHLD, SIG_IGN);
    for (;;)
        pause();
}
