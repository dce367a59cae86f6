// The process that `proxiesApart` starts.
import { tcpProxy } from "@paddock/testing/proxy";

const [targetPort = 0, length = 0] = process.argv.slice(2).map(Number);
const proxies = await Promise.all(Array.from({ length }, () => tcpProxy(targetPort)));

process.on("message", (text: string) => {
  const [at, method = "", ms, only] = text.split(" ");
  proxies[Number(at)]![method](Number(ms), only);
});
process.send!(proxies.map(({ port }) => port));
