import { once } from "node:events";
import { createServer } from "node:net";
import { leasingServer, testClient } from "@paddock/client/testing";
import {
  cleanUp,
  eventually,
  freePortBase,
  type RunOptions,
  runPaddock,
  tempDir,
} from "@paddock/testing";
import { expect, test } from "vitest";
import { boards, heldLeases, idsOf, takeBoard } from "./support/leasing.ts";

/** Starts a server that must fail, and gives the one line that it prints. */
async function refusal(port: number, dataDir: string, options?: RunOptions): Promise<string> {
  const args = ["serve", "leasing", "--port-base", String(port), "--data-dir", dataDir];
  const { code, stdout, stderr } = await runPaddock(args, options);
  expect({ code, stdout, stderr }).toEqual({
    code: 1,
    stdout: "",
    stderr: expect.stringMatching(/^.+\n$/),
  });
  return stderr;
}

test.each([0, 1, 2])("a taken port at N+%i is named in one line", async (offset) => {
  const port = await freePortBase();
  const squatter = createServer().listen(port + offset, "127.0.0.1");
  cleanUp(() => void squatter.close());
  await once(squatter, "listening");
  expect(await refusal(port, tempDir())).toMatch(new RegExp(`${port + offset}.*--port-base`));
});

test("a second process on a data directory is refused, until the first has died", async () => {
  const server = await leasingServer();
  const lease = await takeBoard(server.leasing);
  expect(await refusal(await freePortBase(), server.dataDir)).toContain(
    `another process is serving leasing from ${server.dataDir}`,
  );
  await server.leasing.renewLease({ id: lease.id });
  await server.stop("SIGKILL");
  await server.start();
  expect(idsOf(await heldLeases(server.leasing))).toEqual([lease.id]);
});

test.each([0, 8192, 40_000])(
  "a disk with %i bytes to spare stops a start in one line",
  async (fileLimitBytes) => {
    const dataDir = tempDir();
    expect(await refusal(await freePortBase(), dataDir, { fileLimitBytes })).toMatch(
      new RegExp(`cannot use ${dataDir}/leasing.db: .*full`),
    );
  },
);

test("when the disk fills, writes fail clearly, reads go on, and nothing acknowledged is lost", async () => {
  const server = await leasingServer({ config: boards(200) });
  await server.stop("SIGTERM");
  await server.start({ fileLimitBytes: 1024 * 1024 });
  const { leasing } = testClient(server.port, { retryForMs: 0 });
  const granted: { id: string }[] = [];
  const fill = async () => {
    for (;;) granted.push(await takeBoard(leasing));
  };
  const full = {
    reason: "STORE_UNAVAILABLE",
    message: expect.stringMatching(/leasing\.db: .*full/),
  };
  await expect(fill()).rejects.toMatchObject(full);
  await expect(takeBoard(leasing)).rejects.toMatchObject(full);
  expect(granted.length).toBeGreaterThan(0);
  expect(idsOf(await heldLeases(leasing))).toEqual(idsOf(granted));

  // A heartbeat is small, so the first few may still fit.
  await eventually(async () => {
    const ready = await fetch(`http://127.0.0.1:${server.port + 2}/readyz`);
    expect([ready.status, await ready.text()]).toEqual([503, full.message]);
  });
  expect(server.log()).toMatch(/"level":"error".*leasing\.db: .*full/);
  expect(server.log()).not.toContain('"stack"');

  await server.stop("SIGKILL");
  await server.start();
  granted.push(await takeBoard(server.leasing));
  expect(idsOf(await heldLeases(server.leasing))).toEqual(idsOf(granted));
});
