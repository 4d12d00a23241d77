#include <ctype.h>
#include <inttypes.h>
#include <time.h>

#include "alert/sink.h"
#include "alert/wording.h"
#include "base/clock.h"
#include "base/memory.h"

#define MAX_LINE_COLUMNS 76

const struct addresses *mail_recipients(const struct alert_settings *settings, const char *workspace) {
    for (size_t i = 0; i < settings->workspace_count; i++)
        if (text_equal(settings->workspaces[i].workspace, workspace) && settings->workspaces[i].owners.count)
            return &settings->workspaces[i].owners;
    return &settings->email.to;
}

static void add_recipients(struct transfer *transfer, const struct addresses *addresses) {
    for (size_t i = 0; i < addresses->count; i++) {
        const struct curl_slist *known = transfer->list;

        while (known && !text_equal(known->data, addresses->items[i]))
            known = known->next;
        if (!known)
            transfer_add_to_list(transfer, addresses->items[i]);
    }
}

/* The same for every attempt at one incident, so that a mailbox can drop a repeat. */
static void write_message_id(FILE *out, const char *from, const struct message *message) {
    json_object *only = message->count == 1 ? message->items[0].notification : NULL;
    cleanup(freep) char *identity =
        only ? format("%s %s %s", json_text(only, "node"), json_text(only, "id"), json_text(only, "time"))
             : format("%s %" PRIu64, message->node, message->time);
    struct chain digest = CHAIN_EMPTY;

    chain_extend(&digest, identity, strlen(identity));
    fprintf(out, "Message-ID: <agentmon.%.32s%s>\r\n", digest.hash, strchr(from, '@'));
}

static void write_headers(FILE *out, const char *from, const struct curl_slist *to, const struct message *message) {
    cleanup(freep) char *subject = message_headline(message);
    time_t seconds = message->time / SECOND;
    struct tm utc;
    char date[64];

    strftime(date, sizeof(date), "%a, %d %b %Y %H:%M:%S +0000", gmtime_r(&seconds, &utc));
    fprintf(out, "Date: %s\r\nFrom: agentmon <%s>\r\nTo:", date, from);
    for (; to; to = to->next)
        fprintf(out, " %s%s\r\n", to->data, to->next ? "," : "");
    /* Without `=`, no part can pass for an encoded word. */
    for (char *at = subject; *at; at++)
        if (!isascii(*at) || !isprint(*at) || *at == '=')
            *at = '_';
    fprintf(out, "Subject: [agentmon] %.900s\r\n", subject);
    write_message_id(out, from, message);
    fputs("Auto-Submitted: auto-generated\r\nMIME-Version: 1.0\r\nContent-Type: text/plain; charset=utf-8\r\n"
          "Content-Transfer-Encoding: quoted-printable\r\n\r\n",
          out);
}

static void write_quoted_printable(FILE *out, const char *text) {
    for (int column = 0; *text; text++) {
        if (*text == '\n') {
            fputs("\r\n", out);
            column = 0;
            continue;
        }
        bool plain = isascii(*text) && *text != '=' && !(*text == ' ' && text[1] == '\n');
        if (column + (plain ? 1 : 3) >= MAX_LINE_COLUMNS) {
            fputs("=\r\n", out);
            column = 0;
        }
        column += fprintf(out, plain ? "%c" : "=%02X", (uint8_t)*text);
    }
}

struct transfer *mail_transfer(const struct alert_settings *settings, const struct message *message) {
    const struct email_settings *email = &settings->email;
    struct transfer *transfer = transfer_new(email->server, "smtp,smtps", email->ca_file);
    cleanup(freep) char *text = message_text(message);

    if (message->count) {
        add_recipients(transfer, mail_recipients(settings, json_text(message->items[0].notification, "workspace")));
        /* An owner who has left must not silence the others. A trial does fail, so that it is found out. */
        curl_easy_setopt(transfer->curl, CURLOPT_MAIL_RCPT_ALLLOWFAILS, 1L);
    } else {
        add_recipients(transfer, &email->to);
        for (size_t i = 0; i < settings->workspace_count; i++)
            add_recipients(transfer, &settings->workspaces[i].owners);
    }
    FILE *out = must(open_memstream(&transfer->body, &transfer->size));
    write_headers(out, email->from, transfer->list, message);
    write_quoted_printable(out, text);
    fclose(out);

    transfer->upload = must(fmemopen(transfer->body, transfer->size, "r"));
    curl_easy_setopt(transfer->curl, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(transfer->curl, CURLOPT_READDATA, transfer->upload);
    curl_easy_setopt(transfer->curl, CURLOPT_MAIL_FROM, email->from);
    curl_easy_setopt(transfer->curl, CURLOPT_MAIL_RCPT, transfer->list);
    curl_easy_setopt(transfer->curl, CURLOPT_USE_SSL, (long)(email->require_tls ? CURLUSESSL_ALL : CURLUSESSL_TRY));
    if (email->username) {
        curl_easy_setopt(transfer->curl, CURLOPT_USERNAME, email->username);
        curl_easy_setopt(transfer->curl, CURLOPT_PASSWORD, email->password);
    }
    return transfer;
}
