// Usage: node copying_model.mjs ADDRESS PORT
//
// A scripted model for copier.mjs, which prints each request. It calls `read`, then calls `write` with what it was shown,
// less the line numbers, and then says whether what it signed came back unchanged. It streams seven characters at a time,
// so that every placeholder is cut.
import { createHash } from 'node:crypto';
import http from 'node:http';
import { text } from 'node:stream/consumers';

const [address, port] = process.argv.slice(2);
const sign = (value) => createHash('sha256').update(JSON.stringify(value)).digest('base64');
const pieces = (whole) => whole.match(/.{1,7}/gs);
const usage = { input_tokens: 1, output_tokens: 1 };

const block = (index, content_block, deltas) => [
  { type: 'content_block_start', index, content_block },
  ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
  { type: 'content_block_stop', index },
];
const message = (blocks) => [
  { type: 'message_start', message: { id: 'm', type: 'message', role: 'assistant', content: [], usage } },
  ...blocks,
  { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage },
  { type: 'message_stop' },
];
const completion = (deltas) =>
  [{ role: 'assistant' }, ...deltas, {}].map((delta, i) => ({
    id: 'c',
    choices: [{ index: 0, delta, finish_reason: i > deltas.length ? 'stop' : null }],
  }));
const response = (type, whole, item) => [
  { type: 'response.created', response: { id: 'r', output: [] } },
  ...pieces(whole).map((delta) => ({ type: `${type}.delta`, output_index: 0, delta })),
  { type: `${type}.done`, output_index: 0 },
  { type: 'response.completed', response: { id: 'r', output: item ? [item] : [] } },
];
const candidate = (part) => ({ candidates: [{ content: { role: 'model', parts: [part] } }] });

// Where a provider signs nothing that the client can read, the call's id stands in for a signature.
const dialects = {
  '/v1/messages': {
    results: (body) => body.messages.flatMap((turn) => turn.content).filter((part) => part.type === 'tool_result').map((part) => part.content),
    verifies: (body) => body.messages.flatMap((turn) => turn.content).filter((part) => part.type === 'thinking').map((part) => sign(part.thinking) === part.signature),
    call: (name, input, thinking = `I will use ${JSON.stringify(input)}`) =>
      message([
        ...block(0, { type: 'thinking', thinking: '', signature: '' }, [
          ...pieces(thinking).map((piece) => ({ type: 'thinking_delta', thinking: piece })),
          { type: 'signature_delta', signature: sign(thinking) },
        ]),
        ...block(1, { type: 'tool_use', id: name, name, input: {} },
          pieces(JSON.stringify(input)).map((partial_json) => ({ type: 'input_json_delta', partial_json }))),
      ]),
    say: (text) => message(block(0, { type: 'text', text: '' }, [{ type: 'text_delta', text }])),
  },
  '/chat/completions': {
    results: (body) => body.messages.filter((turn) => turn.role === 'tool').map((turn) => turn.content),
    verifies: (body) => body.messages.flatMap((turn) => turn.tool_calls ?? []).map((call) => sign(call.function.arguments) === call.id),
    call: (name, input, whole = JSON.stringify(input)) =>
      completion([
        { tool_calls: [{ index: 0, id: sign(whole), type: 'function', function: { name, arguments: '' } }] },
        ...pieces(whole).map((piece) => ({ tool_calls: [{ index: 0, function: { arguments: piece } }] })),
      ]),
    say: (content) => completion([{ content }]),
  },
  '/responses': {
    results: (body) => body.input.filter((item) => item.type === 'function_call_output').map((item) => item.output),
    verifies: (body) => body.input.filter((item) => item.type === 'function_call').map((item) => sign(item.arguments) === item.call_id),
    call: (name, input, whole = JSON.stringify(input)) =>
      response('response.function_call_arguments', whole, { type: 'function_call', name, call_id: sign(whole), arguments: whole }),
    say: (text) => response('response.output_text', text),
  },
  '/v1beta/models/scripted:streamGenerateContent?alt=sse': {
    results: (body) => body.contents.flatMap((turn) => turn.parts).filter((part) => part.functionResponse).map((part) => part.functionResponse.response.output),
    verifies: (body) => body.contents.flatMap((turn) => turn.parts).filter((part) => part.functionCall).map((part) => sign(part.functionCall.args) === part.thoughtSignature),
    call: (name, args) => [candidate({ functionCall: { name, args }, thoughtSignature: sign(args) })],
    say: (whole) => pieces(whole).map((text) => candidate({ text })),
  },
};

function nextTurn(dialect, body) {
  const results = dialect.results(body);

  if (results.length === 0) return dialect.call('read', {});
  if (results.length === 1) return dialect.call('write', { content: results[0].replace(/^\d+\t/gm, '') });
  return dialect.say(`The signature ${dialect.verifies(body).join() === 'true,true' ? 'holds' : 'is broken'}.`);
}

http
  .createServer(async (request, reply) => {
    const body = await text(request);

    console.log(request.url, body);
    reply.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of nextTurn(dialects[request.url], JSON.parse(body)))
      reply.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
    reply.end();
  })
  .listen(Number(port), address);
