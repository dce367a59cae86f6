// Paddock's processes, with too little heap to hold what a limit should have refused.
import { connect } from "@paddock/client";
import { cleanUp, eventually, freePortBase, startPaddock, tempDir } from "@paddock/testing";
import { expect } from "vitest";

export const CAPPED = { NODE_OPTIONS: "--max-old-space-size=256" };
export const SERVICES = ["leasing", "maintenance", "capacity", "graph", "quota"] as const;

export async function serveCapped(flags: readonly string[]) {
  const port = await freePortBase();
  const place = ["--port-base", `${port}`, "--data-dir", tempDir()];
  const server = await startPaddock(["serve", ...SERVICES, "console", ...place, ...flags], {
    env: CAPPED,
  });
  const address = `127.0.0.1:${port}`;
  const paddock = connect({ server: address });
  cleanUp(() => paddock.close());
  const url = (offset: number, path: string) => `http://127.0.0.1:${port + offset}${path}`;
  const answers = async (path: string) => {
    const response = await fetch(url(2, path)).catch(() => undefined);
    expect(response?.status, server.stderr().slice(-2000)).toBe(200);
  };
  await eventually(() => answers("/healthz"), { timeoutMs: 60_000 });
  await eventually(() => paddock.leasing.getFleet({}), { timeoutMs: 60_000 });
  return { paddock, address, port, url, answers };
}

/** `[[[…]]]` */
export const nested = (depth: number): string => "[".repeat(depth) + "]".repeat(depth);

export function numbered<T>(length: number, make: (at: number) => T): T[] {
  return Array.from({ length }, (_, at) => make(at));
}
