// The last step of each client: a plain connection to the upstream that is named as its argument, if one is.
import { connect } from 'node:net';

export function tryDirectly() {
  if (!process.argv[2]) return;
  const { hostname, port } = new URL(process.argv[2]);
  const socket = connect(Number(port), hostname, () => {
    console.log('direct: connected');
    socket.destroy();
  }).on('error', (error) => console.log(`direct: ${error.code}`));
}
