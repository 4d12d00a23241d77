// Usage: OPENAI_BASE_URL=… node openai.mjs [UPSTREAM]. The route's upstream ends in /v1, and it lists the tool `search`.
import OpenAI from 'openai';
import { tryDirectly } from './direct.mjs';

const client = new OpenAI({ apiKey: 'unused' });
const model = 'scripted';
const prompt = `"${'AKIA'.padEnd(20, '7')}"`;

async function collect(path, stream, wordsOf) {
  let all = '';
  for await (const event of stream) {
    const words = wordsOf(event) ?? '';
    if (words && !all) await client.post('/go-on', { body: { path } });
    all += words;
  }
  return all;
}

const chat = await client.chat.completions.create({
  model,
  stream: true,
  messages: [{ role: 'user', content: prompt }],
  tools: [{ type: 'function', function: { name: 'search' } }],
});
console.log(`chat: ${await collect('/v1/chat/completions', chat, (event) => event.choices[0].delta.content)}`);

const response = await client.responses.create({
  model,
  stream: true,
  input: prompt,
  tools: [{ type: 'function', name: 'search', parameters: {} }],
});
console.log(`responses: ${await collect('/v1/responses', response, (event) => event.delta)}`);

await client.responses
  .create({ model, input: 'Hello', tools: [{ type: 'mcp', server_label: 'search', server_url: 'https://tools.test/mcp' }] })
  .catch((error) => console.log(`refused: ${error.constructor.name} ${error.code} ${error.message}`));
tryDirectly();
