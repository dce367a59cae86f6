import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { cleanUp } from "./clean-up.ts";
import { freePortBase } from "./servers.ts";

export interface TcpProxy {
  readonly port: number;
  /** Breaks every connection, and each new one until `heal`. */
  cut(this: void): void;
  heal(this: void): void;
}

/** Forwards to a port on loopback, so that a test can break the network in between. */
export async function tcpProxy(targetPort: number): Promise<TcpProxy> {
  const sockets = new Set<Socket>();
  let broken = false;

  const forward = (from: Socket, to: Socket): void => {
    sockets.add(from);
    from.on("error", () => to.destroy()).on("close", () => sockets.delete(from));
    from.setNoDelay().pipe(to);
  };
  const server = createServer((client) => {
    if (broken) {
      client.destroy();
      return;
    }
    const target = connect(targetPort, "127.0.0.1");
    forward(client, target);
    forward(target, client);
  });
  const cut = (): void => {
    broken = true;
    for (const socket of sockets) socket.destroy();
  };
  const heal = (): void => {
    broken = false;
  };

  const port = await freePortBase();
  await once(server.listen(port, "127.0.0.1"), "listening");
  cleanUp(async () => {
    cut();
    await once(server.close(), "close");
  });
  return { port, cut, heal };
}
