// Usage: MCP_URL=… node mcp.mjs [UPSTREAM]. The server is server-everything, and the route lists the tools `echo` and
// `trigger-long-running-operation`.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { tryDirectly } from './direct.mjs';

const transport = new StreamableHTTPClientTransport(new URL(process.env.MCP_URL));
const client = new Client({ name: 'agent', version: '1' });
await client.connect(transport);

const echo = (message) => client.callTool({ name: 'echo', arguments: { message } });
console.log(`echo: ${(await echo('hello')).content[0].text}`);
await echo('AKIA'.padEnd(20, '7')).catch((error) => console.log(`secret: ${error.code} ${error.message}`));

const steps = [];
await client.callTool({ name: 'trigger-long-running-operation', arguments: { duration: 1, steps: 3 } }, undefined, {
  onprogress: ({ progress }) => steps.push(progress),
});
console.log(`progress: ${steps}`);

await client
  .callTool({ name: 'get-sum', arguments: { a: 1, b: 2 } })
  .catch((error) => console.log(`refused: ${error.code} ${error.message}`));
await transport.terminateSession();
await client.close();
tryDirectly();
