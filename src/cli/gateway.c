#include <curl/curl.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "base/log.h"
#include "cli/command.h"
#include "gateway/account.h"
#include "gateway/process.h"
#include "gateway/protocol.h"

#define LARGE_ALLOCATION (128 << 10)

static int run_gateway(const struct invocation *) {
    struct rlimit descriptors;
    int type;

    if (getsockopt(GATEWAY_CHANNEL_FD, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof(type)}) < 0 ||
        type != SOCK_SEQPACKET)
        return log_error(EXIT_USAGE, "the daemon starts the gateway by itself, for policies that have routes");

    int r = account_enter();
    if (r < 0)
        return log_error(EXIT_NO, "the gateway cannot give up its privileges: %s", strerror(-r));
    /* A change of user clears the signal, so it is set only now. If the daemon has gone already, so has the channel. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
        getrlimit(RLIMIT_NOFILE, &descriptors) < 0 ||
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){descriptors.rlim_max, descriptors.rlim_max}) < 0)
        return log_error(EXIT_NO, "the gateway cannot start: %m");
    signal(SIGPIPE, SIG_IGN);
    /* Left to itself, glibc raises this, and then keeps the memory of large bodies. */
    mallopt(M_MMAP_THRESHOLD, LARGE_ALLOCATION);
    curl_global_init(CURL_GLOBAL_DEFAULT);

    r = gateway_serve(GATEWAY_CHANNEL_FD);
    return r < 0 ? log_error(EXIT_NO, "the gateway failed: %s", strerror(-r)) : EXIT_DONE;
}

const struct command gateway_command = {
    .name = "gateway",
    .summary = "Serve agents' routes (the daemon starts this itself)",
    .run = run_gateway,
};
