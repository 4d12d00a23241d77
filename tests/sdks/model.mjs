// Usage: node model.mjs ADDRESS PORT KEY [CERTIFICATE PRIVATE_KEY]
//
// A scripted upstream for Anthropic's messages and OpenAI's chat completions and responses. It wants KEY, and prints a
// line for each request. A stream stops after its first words until /v1/go-on is called, so a proxy that buffers hangs.
// It then quotes the key, cut in two, and what the prompt was.
import { once, EventEmitter } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';

const [address, port, key, certificate, privateKey] = process.argv.slice(2);
const signals = new EventEmitter();
const event = (data) => `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`;
const chunk = (delta, finish_reason = null) =>
  `data: ${JSON.stringify({ id: 'c', object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason }] })}\n\n`;
const usage = { input_tokens: 1, output_tokens: 1 };

const dialects = {
  '/v1/messages': {
    prompt: (body) => body.messages[0].content,
    start:
      event({ type: 'message_start', message: { id: 'm', type: 'message', role: 'assistant', content: [], usage } }) +
      event({ type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } }),
    words: (text) => event({ type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text } }),
    end:
      event({ type: 'content_block_stop', index: 0 }) +
      event({ type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage }) +
      event({ type: 'message_stop' }),
  },
  '/v1/chat/completions': {
    prompt: (body) => body.messages[0].content,
    start: chunk({ role: 'assistant' }),
    words: (content) => chunk({ content }),
    end: `${chunk({}, 'stop')}data: [DONE]\n\n`,
  },
  '/v1/responses': {
    prompt: (body) => body.input,
    start: event({ type: 'response.created', response: { id: 'r', output: [] } }),
    words: (delta) => event({ type: 'response.output_text.delta', delta }),
    end: event({ type: 'response.completed', response: { id: 'r', output: [] } }),
  },
};

async function serve(request, response) {
  const body = await text(request);
  const dialect = dialects[request.url];
  const given = [request.headers['x-api-key'], request.headers.authorization].filter(Boolean).join();

  console.log(request.method, request.url, body);
  if (given !== key && given !== `Bearer ${key}`) return response.writeHead(401).end();
  if (request.url === '/v1/go-on') {
    signals.emit(JSON.parse(body).path);
    return response.writeHead(204).end();
  }
  if (!dialect) return response.writeHead(404).end();

  response.writeHead(200, { 'content-type': 'text/event-stream' }).write(dialect.start + dialect.words('Hello.'));
  await once(signals, request.url);
  const rest = dialect.words(` Key: ${key}. You said: ${dialect.prompt(JSON.parse(body))}`);
  const middle = rest.indexOf(key) + key.length / 2;
  response.write(rest.slice(0, middle), () => response.end(rest.slice(middle) + dialect.end));
}

const tls = certificate && { cert: readFileSync(certificate), key: readFileSync(privateKey) };
(tls ? https.createServer(tls, serve) : http.createServer(serve)).listen(Number(port), address);
