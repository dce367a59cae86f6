// Runs one part of the sandbox in the foreground, for Tilt: sandbox-part.ts nats|traces PORT DIR
import { resolve } from "node:path";
import { messageOf, untilSignalled } from "@paddock/runtime";
import { startNats, startTraceReceiver } from "@paddock/sandbox";

interface Part {
  readonly url: string;
  readonly ended?: Promise<string>;
  stop(): Promise<void>;
}

function start([name, port, dir = ""]: readonly string[]): Promise<Part> {
  if (name === "traces") return startTraceReceiver(Number(port));
  if (name !== "nats") throw new Error("usage: sandbox-part.ts nats|traces PORT DIR");
  return startNats({ port: Number(port), dataDir: resolve(dir, "nats"), onFetch: console.log });
}

try {
  const part = await start(process.argv.slice(2));
  console.log(`Listening on ${part.url}`);
  const stopped = untilSignalled().then(() => undefined);
  const crash = await Promise.race([stopped, part.ended ?? stopped]);
  await part.stop();
  if (crash) throw new Error(crash);
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
