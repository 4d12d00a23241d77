#pragma once

/*
 * The daemon starts `agentmon gateway` with one end of a SOCK_SEQPACKET pair as descriptor GATEWAY_CHANNEL_FD. Each
 * packet is one JSON object (gateway/channel.h), whose "type" is named below. The gateway ends when the channel does.
 * The protocol is private to one release.
 *
 * The gateway reads HTTP and knows no tier. It asks about every request, once, and the daemon decides and records.
 * Where to send, and with which credential, is told for one request at a time, so that neither could go stale.
 *
 * From the daemon. A field in brackets may be absent.
 *
 *   listen   listener, [key],
 *            routes: [{name, upstream, secrets, maxBody, [credentialHeader], [redact: [{name, pattern}]]}]
 *            With a listening socket. `listener` is the daemon's number for it, above 0. Without a socket, it replaces
 *            the routes. `routes` has those of every tier, each with its largest maxBody. `key` is the
 *            workload's, from which placeholders are made.
 *   close    listener
 *            Closes it and its connections.
 *   admit    id, ok
 *            Answers `peer`.
 *   allow    id, upstream, [simulated], [caFile], [credential: {name, header, [prefix], value}]
 *            Answers `request`, once it is recorded. It goes to `upstream` + path + query. `value` is the secret
 *            alone, which is scrubbed from the reply.
 *   deny     id, reason, message, [allowedAt]
 *            Answers `request`: status 403, with these in the JSON error.
 *   hold     id
 *            The request waits for a person. The gateway answers `held`; `allow` or `deny` follows at any later time.
 *   proceed  id
 *            Answers `answered`.
 *   cut      id, reason, message
 *            Ends an allowed request at once. If its reply has not begun, this is `deny`. An unknown id is ignored.
 *
 * From the gateway. All text is valid UTF-8, chosen by the agent, and already masked, but for `path`.
 *
 *   peer     id, listener, address, port
 *            A new connection, of which nothing is read until `admit`. Is the other end in the listener's agent?
 *   request  id, listener, route, method, path, [query], bytes, size, [tools: [NAME]], [arguments], [trace],
 *            [shownPath], [redacted: [KIND]], [secrets: [KIND]], [opaque], [forModel], [mcp], [fault, message]
 *            `path` is normalised and decoded, follows the route's name, and begins with a slash. `size` is the body,
 *            and `bytes` all that would be sent. `arguments` is the start of an MCP call's, as JSON text. `opaque` says
 *            why the body cannot be judged for tools, which matters where tools are listed, or with `forModel`.
 *            `shownPath` is the path with its secrets masked, if it has any. `redacted` has the kinds of secret that
 *            were swapped, and `secrets` those for which it must be refused. With `fault` (one of the FAULT_ names) the
 *            request can only be denied, and `route`, `method` and `path` may be empty.
 *            `mcp` says that it has the headers of an MCP client.
 *   held     id
 *            With a sealed memfd: a line with the method and all that follows the upstream, then the headers, an empty
 *            line and the body, exactly as they would be sent, less the credential.
 *   result   id, [status], received, micros, [error, message], [scrubbed]
 *            The last word on each request that was allowed or held. `status` is the upstream's, and `error` one of the
 *            ERROR_ names. If the client leaves while a request is held, this comes unasked and withdraws it.
 *   answered id, status or error
 *            The upstream said 401 or 403, or its address was refused (ERROR_SIMULATED, ERROR_FORBIDDEN_ADDRESS). The
 *            reply waits for `proceed` or `cut`, so that a drop comes first.
 */

#include "policy/route_ruling.h"

#define GATEWAY_CHANNEL_FD 3

#define FAULT_MALFORMED "malformed-request"
#define FAULT_COMPRESSED "compressed-body"
#define FAULT_BUSY "too-many-requests" /* the agent's share of the gateway's memory is in use */
#define FAULT_SECRET "holds-secret"
#define FAULT_UNREDACTABLE "unredactable"

#define ERROR_CLIENT_LEFT "client-left"
#define ERROR_CUT "cut"
#define ERROR_SIMULATED "simulated"                 /* the upstream has a public address; nothing was sent */
#define ERROR_FORBIDDEN_ADDRESS "forbidden-address" /* its name leads to loopback or the like; nothing was sent */
#define ERROR_UPSTREAM "upstream-failed"
