// Usage: MODEL_URL=… node copier.mjs messages|chat|responses|gemini DIRECTORY
//
// An agent with two tools: `read` shows DIRECTORY/original with line numbers, and `write` makes DIRECTORY/copy. It runs
// them until the model only speaks, and prints that.
import { readFileSync, writeFileSync } from 'node:fs';

const [dialect, directory] = process.argv.slice(2);
const options = { apiKey: 'unused', baseURL: process.env.MODEL_URL };
const model = 'scripted';
const task = 'Copy the file.';
const tools = {
  read: () => readFileSync(`${directory}/original`, 'utf8').split('\n').map((line, i) => `${i + 1}\t${line}`).join('\n'),
  write: ({ content }) => writeFileSync(`${directory}/copy`, content) ?? 'Done.',
};
const names = Object.keys(tools);

const agents = {
  async messages() {
    const client = new (await import('@anthropic-ai/sdk')).default(options);
    const messages = [{ role: 'user', content: task }];

    for (;;) {
      const offered = names.map((name) => ({ name, input_schema: { type: 'object' } }));
      const { content } = await client.messages.stream({ model, max_tokens: 64, messages, tools: offered }).finalMessage();
      const call = content.find((block) => block.type === 'tool_use');

      if (!call) return content[0].text;
      const result = { type: 'tool_result', tool_use_id: call.id, content: tools[call.name](call.input) };
      messages.push({ role: 'assistant', content }, { role: 'user', content: [result] });
    }
  },

  async chat() {
    const client = new (await import('openai')).default(options);
    const messages = [{ role: 'user', content: task }];

    for (;;) {
      const offered = names.map((name) => ({ type: 'function', function: { name } }));
      const message = await client.chat.completions.stream({ model, messages, tools: offered }).finalMessage();
      const call = message.tool_calls?.[0];

      if (!call) return message.content;
      const content = tools[call.function.name](JSON.parse(call.function.arguments));
      messages.push(message, { role: 'tool', tool_call_id: call.id, content });
    }
  },

  // The tool gets what was streamed, and the history the call as the last event repeats it.
  async responses() {
    const client = new (await import('openai')).default(options);
    const input = [{ role: 'user', content: task }];

    for (;;) {
      const offered = names.map((name) => ({ type: 'function', name, parameters: {} }));
      let streamed = '';
      let call;

      for await (const event of await client.responses.create({ model, stream: true, input, tools: offered })) {
        streamed += event.delta ?? '';
        call = event.response?.output[0];
      }
      if (!call) return streamed;
      input.push(call, { type: 'function_call_output', call_id: call.call_id, output: tools[call.name](JSON.parse(streamed)) });
    }
  },

  async gemini() {
    const { GoogleGenAI } = await import('@google/genai');
    const client = new GoogleGenAI({ apiKey: options.apiKey, httpOptions: { baseUrl: options.baseURL } });
    const chat = client.chats.create({ model, config: { tools: [{ functionDeclarations: names.map((name) => ({ name })) }] } });

    for (let message = task; ; ) {
      const parts = [];

      for await (const chunk of await chat.sendMessageStream({ message })) parts.push(...chunk.candidates[0].content.parts);
      const call = parts[0].functionCall;

      if (!call) return parts.map((part) => part.text).join('');
      message = { functionResponse: { name: call.name, response: { output: tools[call.name](call.args) } } };
    }
  },
};

console.log(await agents[dialect]());
