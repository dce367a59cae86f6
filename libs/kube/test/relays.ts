import { createServer as createHttpServer } from "node:http";
import { connect, createServer, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { cleanUp } from "@paddock/testing";
import { listen } from "./harness.ts";

/** Whatever a client asks these relays for, they lead only to the given port on loopback. */
function join(client: Duplex, port: number): Socket {
  const target = connect(port, "127.0.0.1").on("error", () => client.destroy());
  cleanUp(() => void target.destroy());
  client.pipe(target).pipe(client);
  return target;
}

export async function connectProxy(port: number) {
  const asked: string[] = [];
  const server = createHttpServer().on("connect", ({ url = "" }, client) => {
    asked.push(url);
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    join(client, port);
  });
  return { url: `http://127.0.0.1:${await listen(server)}`, asked };
}

/** RFC 1928, with no authentication. It expects a name, which it records. */
export async function socksProxy(port: number) {
  const asked: string[] = [];
  const server = createServer((client) => {
    client.once("data", () => {
      client.write(Buffer.from([5, 0]));
      client.once("data", (command) => {
        asked.push(
          `${command.subarray(5, -2).toString()}:${command.readUInt16BE(command.length - 2)}`,
        );
        client.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
        join(client, port);
      });
    });
  });
  return { url: `socks5://127.0.0.1:${await listen(server)}`, asked };
}

/** `stall` silences the open connections without closing them, as a lost NAT entry does. */
export async function stallingRelay(port: number) {
  const targets: Socket[] = [];
  const server = createServer((client) => targets.push(join(client, port)));
  const stall = (): void => {
    for (const target of targets) target.unpipe();
  };
  return { port: await listen(server), stall };
}
