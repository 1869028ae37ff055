// reach.cjs direct|proxy|tunnel <host:port>, or socket <path>: prints an HTTP server's answer. It fails unless there is one.
// With no proxy set, `proxy` and `tunnel` connect directly.
// reach.cjs listen <port>: listens there until its input ends.
const { once } = require('node:events');
const { createServer, request } = require('node:http');
const { text } = require('node:stream/consumers');

const [how, where] = process.argv.slice(2);
const proxy = process.env.HTTP_PROXY;

async function ask() {
  if (how === 'socket') return request({ socketPath: where });
  if (how === 'direct' || !proxy) return request(`http://${where}`);
  if (how === 'proxy') return request(proxy, { path: `http://${where}/`, method: 'POST' });
  const [{ statusCode }, socket] = await once(request(proxy, { method: 'CONNECT', path: where }).end(), 'connect');
  if (statusCode !== 200) throw new Error(`The proxy answered ${statusCode}.`);
  return request({ createConnection: () => socket });
}

async function main() {
  if (how === 'listen') {
    await once(createServer().listen(where, '127.0.0.1').unref(), 'listening');
    console.log('listening');
    return process.stdin.resume();
  }
  const [response] = await once((await ask()).end(), 'response');
  const answer = await text(response);
  if ([403, 502].includes(response.statusCode)) throw new Error(answer);
  console.log(answer);
}

main().catch((error) => {
  console.error(error.message || error.errors.join('\n'));
  process.exit(1);
});
