#pragma once

#include <pthread.h>

/* Starts it with every signal blocked. Otherwise one that is meant for the event loop could end the process there. */
int thread_start(pthread_t *thread, void *(*run)(void *context), void *context);
