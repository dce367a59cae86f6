import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startServices } from "@paddock/runtime";
import { cleanUp, eventually, freePortBase, ManualClock, tempDir } from "@paddock/testing";
import { expect, test } from "vitest";
import { openAuthority } from "./authority.ts";

const [FIRST, SECOND] = ["the-first-long-token", "the-second-long-token"];
const usersWith = (token) => `users: [{ name: scraper, token: ${token}, roles: [metrics-reader] }]`;

async function start(flags, clock = new ManualClock()) {
  const service = { name: "idle", settings: {}, start: async () => {} };
  const running = await startServices([service], {
    flags: { ...flags, portBase: `${await freePortBase()}`, logLevel: "silent" },
    env: {},
    clock,
    openAuthority,
  });
  cleanUp(() => running.stop());
  return (token) =>
    fetch(`${running.addresses.admin}/metrics`, { headers: { authorization: `Bearer ${token}` } });
}

test("follows the token file, and keeps the last good one through a bad change", async () => {
  const authTokenFile = join(tempDir(), "users.yaml");
  writeFileSync(authTokenFile, usersWith(FIRST));
  const clock = new ManualClock();
  const scrape = await start({ authTokenFile }, clock);
  const untilFailing = (token, value) =>
    eventually(async () => {
      clock.advance(250);
      expect(await (await scrape(token)).text()).toContain(`failing{file="tokens"} ${value}`);
    });

  await untilFailing(FIRST, 0);
  writeFileSync(authTokenFile, "users: [");
  await untilFailing(FIRST, 1);
  writeFileSync(authTokenFile, usersWith(SECOND));
  await untilFailing(SECOND, 0);
  expect((await scrape(FIRST)).status).toBe(401);
});

test("does not start without its token file, or its cluster", async () => {
  await expect(start({ authTokenFile: join(tempDir(), "absent") })).rejects.toThrow("absent");
  await expect(start({ authKubernetes: true })).rejects.toThrow("--auth-kubernetes: no cluster");
});
