#pragma once

/* Passwords that only their program gives away: `-p` takes one for mysql, and not for mkdir. Any thread may call it. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What the words of one command have shown so far. Starts zeroed. */
struct command_words {
    uint64_t in_force, before_subcommand; /* a bit for each row of the table */
    const struct password_rule *waiting;  /* the next word is the value of one of its options */
    bool has_program, runs_nothing;
};

/* Takes the command's next word, without quotes. Returns where its password begins, or NULL. That runs to its end. */
const char *password_in_word(struct command_words *command, const char *word, size_t size);
