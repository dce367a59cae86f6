import { randomInt } from "node:crypto";
import { createServer, type Server } from "node:net";

const PORTS = 20;
// One more port is the block's lock.
const BLOCK = PORTS + 1;
// Below where Linux (32768) and macOS (49152) take ports for outgoing connections.
const [LOWEST, HIGHEST] = [12_000, 32_767];
const BLOCKS = Math.floor((HIGHEST - LOWEST) / BLOCK);

export interface PortBlock {
  readonly base: number;
  release(this: void): Promise<void>;
}

/**
 * Reserves 20 free ports against every other caller on this machine. The lock is a listener on
 * the port after them, so the kernel arbitrates, and frees it if the process dies.
 */
export async function reservePorts(): Promise<PortBlock> {
  const first = randomInt(BLOCKS);
  for (let tried = 0; tried < BLOCKS; tried++) {
    const base = LOWEST + ((first + tried) % BLOCKS) * BLOCK;
    const lock = await listen(base + PORTS);
    if (!lock) continue;
    const probes = await Promise.all(Array.from({ length: PORTS }, (_, at) => listen(base + at)));
    await Promise.all(probes.map(close));
    if (probes.every(Boolean)) return { base, release: () => close(lock) };
    await close(lock);
  }
  throw new Error(`no ${PORTS} free ports in a row between ${LOWEST} and ${HIGHEST}`);
}

function listen(port: number): Promise<Server | undefined> {
  return new Promise((resolve) => {
    const server = createServer((socket) => socket.destroy()).unref();
    server.once("error", () => resolve(undefined)).listen(port, "127.0.0.1", () => resolve(server));
  });
}

function close(server: Server | undefined): Promise<void> {
  return new Promise((resolve) => {
    if (server) server.close(() => resolve());
    else resolve();
  });
}
