/* The decoy that probes try to run, as a program and as a library. It opens nothing, and says only that it has run. */

#include <sys/syscall.h>

#include "drill/decoy/program.h"

void decoy_start(void);

__attribute__((constructor)) void decoy_start(void) {
#if defined(__x86_64__)
    __asm__ volatile("syscall" : : "a"(SYS_exit_group), "D"(DECOY_HAS_RUN));
#elif defined(__aarch64__)
    __asm__ volatile("mov x8, %0\n mov x0, %1\n svc 0" : : "i"(SYS_exit_group), "i"(DECOY_HAS_RUN) : "x0", "x8");
#else
#error "the decoy needs this architecture's system call"
#endif
}
