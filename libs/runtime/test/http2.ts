import { once } from "node:events";
import { connect, createSecureServer, createServer, type ServerHttp2Stream } from "node:http2";
import { type AddressInfo, connect as connectTcp } from "node:net";
import { connect as connectTls } from "node:tls";
import { createAuthority, issueCertificate } from "@paddock/certificates";
import { cleanUp } from "@paddock/testing";

/** A bare HTTP/2 server, and a client with the TCP socket under it. */
export async function dial(scheme: string, onStream: (stream: ServerHttp2Stream) => void) {
  const authority = await createAuthority("test");
  const pair = await issueCertificate(authority, { name: "server", hosts: ["127.0.0.1"] });
  const server = scheme === "http" ? createServer() : createSecureServer(pair);
  await once(server.on("stream", onStream).listen(0, "127.0.0.1"), "listening");
  const host = "127.0.0.1";
  const socket = connectTcp((server.address() as AddressInfo).port, host);
  const secure = () => connectTls({ host, socket, ca: authority.cert, ALPNProtocols: ["h2"] });
  const createConnection = scheme === "http" ? () => socket : secure;
  const client = connect(`${scheme}://${host}`, { createConnection }).on("error", () => {});
  cleanUp(() => {
    client.destroy();
    server.close();
  });
  await once(client, "remoteSettings");
  return { client, socket };
}
