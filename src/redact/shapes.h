#pragma once

/* The pieces of which the patterns for text and for targets are made. */

// clang-format off
/* The end of a name. `DB_PASSWORD_PROD` holds a secret; `--password-file`, `--max-tokens` and `--key` do not. */
#define SECRET_NAME \
    "(?i:(?:secret|token|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|secret|account)key|(?<=\\w)[_-]key)" \
    "\\d{0,4}+(?:[_-](?!file|path|dir|stdin|fd|ur[il]|name|id|type|env|helper|limit|count|len|size)[a-z0-9]{1,20}+){0,2}" \
    "|_pwd|[_-]pat|[_-]pass|[_-]auth|bearer|cookie|authorization)"

#define SECRET_IN_QUERY "[?&](?i:key|sig|auth|code|(?:x-amz-|x-goog-)?signature)="

#define SHAPE(kind, pattern) "|(?:" pattern ")(*:" kind ")"
#define AFTER(kind, before, pattern) "|" before "\\K" pattern "(*:" kind ")"

#define WORD_START "(?<![A-Za-z0-9])"
#define SHORTEST_SHAPE 14 /* in bytes: a JWT */

/* These are no ordinary words in lower case either, and do not run on past a dot, so they serve host names too. */
#define SHAPES_IN_ANY_CASE \
    SHAPE("aws-key", "ABSK[A-Za-z0-9+/]{40,}+=*+|bedrock-api-key-[A-Za-z0-9+/]{40,}+=*+") \
    SHAPE("github-token", "gh[pousr]_[A-Za-z0-9]{30,}+|github_pat_\\w{30,}+") \
    SHAPE("gitlab-token", "glpat-[\\w-]{20,}+") \
    SHAPE("anthropic-key", "sk-ant-[\\w-]{20,}+") \
    SHAPE("openai-key", "sk-(?:proj|svcacct|admin)-[\\w-]{20,}+|sk-[A-Za-z0-9]{32,}+") \
    SHAPE("huggingface-token", "hf_[A-Za-z0-9]{30,}+") \
    SHAPE("slack-token", "(?:xox[a-z]|xapp)-\\d[\\w-]{10,}+") \
    SHAPE("google-key", "AIza[\\w-]{35,}+|GOCSPX-[\\w-]{20,}+|AQ\\.[\\w-]{30,}+") \
    SHAPE("stripe-key", "[sr]k_live_[A-Za-z0-9]{20,}+") \
    SHAPE("npm-token", "npm_[A-Za-z0-9]{36,}+") \
    SHAPE("pypi-token", "pypi-AgE[\\w-]{50,}+") \
    SHAPE("digitalocean-token", "do[por]_v1_[a-f0-9]{64}")

/* What gives itself away at the start of a word. */
#define SHAPES \
    "(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\\b(*:aws-key)" \
    AFTER("slack-token", "hooks\\.slack\\.com/services/", "[\\w/]++") \
    SHAPE("google-key", "ya29\\.[\\w.-]{20,}+") \
    SHAPE("jwt", "(?<![_-])eyJ[\\w-]{8,}+\\.[\\w-]++\\.[\\w.-]*+") \
    SHAPES_IN_ANY_CASE
// clang-format on
