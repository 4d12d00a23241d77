#include "cli/manual.h"

#include <ctype.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

char *manual_page_name(const struct command *command) {
    char *name = format("agentmon-%s", command->name), *space = strchr(name, ' ');

    if (space)
        *space = '-';
    return name;
}

/* `\&` keeps a leading dot or quote from being read as a request. */
static void put_text(FILE *out, const char *text) {
    if (*text == '.' || *text == '\'')
        fputs("\\&", out);
    while (*text) {
        uint32_t character = (unsigned char)*text;

        text += utf8_decode(text, strlen(text), &character) ?: 1;
        if (character > '~' || character == '`' || character == '\'' || character == '\\')
            fprintf(out, "\\[u%04X]", character);
        else
            fprintf(out, character == '-' ? "\\%c" : "%c", character);
    }
}

static void put_line(FILE *out, const char *before, const char *text, const char *after) {
    fputs(before, out);
    put_text(out, text);
    fprintf(out, "%s\n", after);
}

static void put_head(FILE *out, const char *name, const char *summary) {
    fputs(".TH ", out);
    for (const char *letter = name; *letter; letter++)
        fputc(toupper(*letter), out);
    fputs(" 1 \"\" \"agentmon " AGENTMON_VERSION "\"\n.nh\n.ad l\n.SH NAME\n", out);
    put_text(out, name);
    put_line(out, " \\- ", summary, "\n.SH SYNOPSIS");
}

static void put_option(FILE *out, const struct command_option *option) {
    fputs("\\fB\\-\\-", out);
    put_text(out, option->name);
    if (option->value) {
        fputs("\\ \\fI", out);
        put_text(out, option->value);
    }
    fputs("\\fR", out);
}

void manual_write_page(FILE *out, const struct command *command) {
    cleanup(freep) char *name = manual_page_name(command);

    put_head(out, name, command->summary);
    put_line(out, "\\fBagentmon ", command->name, "\\fR");
    for (const struct command_option *option = command->options; option->name; option++) {
        fputs(option->required ? "" : "[", out);
        put_option(out, option);
        fprintf(out, "%s%s\n", option->required ? "" : "]", option->repeats ? "..." : "");
    }
    if (command->operands)
        put_line(out, "\\fI", command->operands, "\\fR");
    fputs(".SH OPTIONS\n", out);
    for (const struct command_option *option = command->options; option->name; option++) {
        fputs(".TP\n", out);
        put_option(out, option);
        put_line(out, "\n", option->help, "");
    }
    fputs(".TP\n\\fB\\-\\-help\\fR\nDescribe the command\n.SH SEE ALSO\n.BR agentmon (1)\n", out);
}

void manual_write_overview(FILE *out, const struct command *const commands[]) {
    put_head(out, "agentmon", "contain AI agents in the kernel");
    fputs("\\fBagentmon\\fR \\fICOMMAND\\fR [\\fIOPTIONS\\fR]\n"
          ".SH DESCRIPTION\n"
          "The kernel refuses every destination, name, program and file that an agent's policy does not name.\n"
          "An agent that tries to break out drops a trust tier at once, and only a person raises it again.\n"
          "The manual is in \\fIshare/doc/agentmon\\fR, under the prefix of the installation.\n"
          ".SH COMMANDS\n",
          out);
    for (; *commands; commands++) {
        cleanup(freep) char *name = manual_page_name(*commands);

        put_line(out, ".TP\n\\fB", name, "\\fR(1)");
        put_line(out, "", (*commands)->summary, "");
    }
    fputs(".SH EXIT STATUS\n"
          "0 when done, 1 when a check failed or the answer is no, 2 for wrong usage or input.\n"
          "\\fBrun\\fR exits as its command does, or with 125 to 127 as \\fBenv\\fR(1) does.\n"
          ".SH FILES\n"
          ".TP\n.I /etc/agentmon/config.yaml\nThe daemon's settings, if any\n"
          ".TP\n.I " STATE_DIRECTORY "\nHolds, incidents and the record\n"
          ".TP\n.I " CONTROL_SOCKET "\nHow commands reach the daemon; for root and the group agentmon\n",
          out);
}
