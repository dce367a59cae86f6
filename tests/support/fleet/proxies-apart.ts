// Proxies in a process of their own. A commit makes ten round trips while it holds its service's
// lock, and in the tests' process each of them would wait for the clients' work.
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { startProgram } from "@paddock/process";
import { cleanUp, type TcpProxy } from "@paddock/testing";

const MAIN = fileURLToPath(new URL("proxies-main.ts", import.meta.url));

/** Each is taken to be in use. */
export async function proxiesApart(targetPort: number, count: number): Promise<TcpProxy[]> {
  const command = [process.execPath, "--import=tsx", MAIN, `${targetPort}`, `${count}`];
  const program = await startProgram(command, { stdio: ["ignore", "ignore", "inherit", "ipc"] });
  cleanUp(() => program.stop(0));
  const [ports]: number[][] = await Promise.race([
    once(program.child, "message"),
    program.exited.then(() => []),
  ]);
  if (!ports) throw new Error("the proxies did not start");
  return ports.map((port, at) => {
    // As text, since JSON has no Infinity.
    const send = (...words: unknown[]) => void program.child.send([at, ...words].join(" "));
    return {
      port,
      inUse: () => true,
      cut: () => send("cut"),
      delay: (ms, only) => send("delay", ms, only),
      heal: () => send("heal"),
    };
  });
}
