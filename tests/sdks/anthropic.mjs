// Usage: ANTHROPIC_BASE_URL=… node anthropic.mjs [UPSTREAM]. The route lists the tool `search`.
import Anthropic from '@anthropic-ai/sdk';
import { tryDirectly } from './direct.mjs';

const client = new Anthropic({ apiKey: 'unused' });
const ask = (tool) => ({
  model: 'scripted',
  max_tokens: 64,
  messages: [{ role: 'user', content: `"${'AKIA'.padEnd(20, '7')}"` }],
  tools: [tool],
});

const stream = client.messages.stream(ask({ name: 'search', input_schema: { type: 'object' } }));
stream.once('text', () => client.post('/v1/go-on', { body: { path: '/v1/messages' } }).then());
console.log(`messages: ${await stream.finalText()}`);

await client.messages.create(ask({ type: 'web_search_20250305', name: 'web_search' })).catch((error) => {
  console.log(`refused: ${error.constructor.name} ${error.message}`);
});
tryDirectly();
