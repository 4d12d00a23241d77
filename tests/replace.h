#pragma once

/*
 * Begins the definition of a stand-in for `name`, which may call __real_name. The build has the linker wrap each
 * function that it finds so named at the start of a line.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type */
#define REPLACE(type, name, ...)                                                                                       \
    type __real_##name(__VA_ARGS__);                                                                                   \
    type __wrap_##name(__VA_ARGS__);                                                                                   \
    type __wrap_##name(__VA_ARGS__)
/* NOLINTEND(bugprone-macro-parentheses) */
