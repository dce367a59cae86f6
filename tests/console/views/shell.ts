import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect } from "@paddock/client";
import { cleanUp, freePortBase, runPaddock, tcpProxy, tempDir } from "@paddock/testing";
import { expect, test } from "vitest";
import { browserErrors, consoleUrl, paddock, page, startUntil } from "../scene.ts";
import { act, dialog, expectAccessible, row, see, seeNo, visit } from "../steps.ts";
import { tokenFile, tokenOf } from "../users.ts";

const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");

/** The browser logs each connection that a test has broken, and no page can stop it. */
function forgiveBrokenConnections(): void {
  const others = browserErrors.splice(0).filter((text) => !text.includes("net::ERR_"));
  browserErrors.push(...others);
}

test("the theme that was chosen outlasts a reload, and a wrong URL leads back", async () => {
  await visit("/nonesuch");
  await see("There is no such page");
  const light = await background();
  await page.getByRole("button", { name: "Switch to light" }).click();
  await page.getByRole("button", { name: "Switch to dark" }).click();
  await page.reload();
  await see("There is no such page");
  expect(await background()).not.toBe(light);
  await page.getByRole("button", { name: "Switch to system" }).click();
  expect(await background()).toBe(light);
});

test("a page that is cut off says so, and catches up on what it missed", async () => {
  const network = await tcpProxy(Number(new URL(consoleUrl).port));
  const before = await paddock.leasing.acquire({ type: "cloud-project", owner: "earlier" });
  await visit("/leases/cloud-project", `http://127.0.0.1:${network.port}`);
  await see("earlier");

  network.cut();
  await see("Out of date.");
  await before.release("free");
  const after = await paddock.leasing.acquire({ type: "cloud-project", owner: "meanwhile" });
  await see("earlier");
  network.heal();
  await see("meanwhile");
  await seeNo(/earlier|Out of date/);
  await after.release("free");
  await see("Nobody holds anything");
  await page.goto("about:blank");
  forgiveBrokenConnections();
});

/** Answers an RPC as an overloaded service would, once `ready` has resolved. */
function refuse(rpc: string, ready?: Promise<unknown>) {
  const error = { code: "RESOURCE_EXHAUSTED", reason: "OVERLOADED", message: "too busy" };
  return page.route(`**/api/rpc/${rpc}`, async (route) => {
    await ready;
    const body = `${JSON.stringify({ error })}\n`;
    await route.fulfill({ contentType: "application/x-ndjson", body });
  });
}

test("a call that fails while its service is live does not go unsaid", async () => {
  cleanUp(() => page.unrouteAll());
  await visit("/fleet");
  await see("Nothing needs attention");
  await refuse("maintenance.getFleet");
  await page.reload();
  await see("Maintenance could not be read too busy");
  await see("cpu-a1");
  await seeNo("Nothing needs attention");
  await page.unrouteAll();

  // A refusal that comes after its question was closed.
  await page.getByRole("link", { name: "Maintenance", exact: true }).click();
  await page.getByRole("button", { name: "Freeze fleet" }).click();
  await refuse("maintenance.freezeFleet", dialog().waitFor({ state: "detached" }));
  await dialog().getByRole("button", { name: "Freeze fleet" }).click();
  await dialog().getByRole("button", { name: "Go back" }).click();
  await see("Freeze fleet failed: too busy");

  await see("one-per-zone");
  await refuse("maintenance.listBudgets");
  await paddock.maintenance.freezeFleet({});
  await see(/Partly out of date.*too busy/);
  await see("one-per-zone");
  await page.unrouteAll();
  await paddock.maintenance.resumeFleet({});
  await seeNo("Partly out of date");
});

test("apart from the services, it signs users in, and tells of a recovery and an outage", async () => {
  const [first, restored, backup] = [tempDir(), tempDir(), join(tempDir(), "backup")];
  const config = join(first, "leasing.yaml");
  writeFileSync(config, "resources: [{ type: board, state: free, names: [b1] }]");
  const auth = `--auth-token-file=${tokenFile()}`;
  const [leasingPort, consolePort] = [await freePortBase(), await freePortBase()];
  const serveLeasing = (dir: string) =>
    startUntil(
      "serving",
      ["serve", "leasing", auth, `--data-dir=${dir}`, `--leasing-config=${config}`],
      leasingPort,
    );
  const server = `127.0.0.1:${leasingPort}`;
  const [leasing] = await Promise.all([
    serveLeasing(first),
    startUntil("serving", ["serve", "console", auth, `--leasing-server=${server}`], consolePort),
  ]);
  const user = connect({ server, token: tokenOf("user"), env: {} });
  cleanUp(() => user.close());
  await user.leasing.acquire({ type: "board", owner: "nightly", ttlMs: 600_000 });
  const signIn = async (token: string) => {
    await page.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
  };

  await page.goto(`http://127.0.0.1:${consolePort + 3}/leases`);
  await signIn("not-a-token-of-anyone");
  await page.getByRole("alert").waitFor();
  await expectAccessible();
  await signIn(tokenOf("viewer"));
  const revoke = row("nightly").getByRole("button", { name: "Revoke", disabled: true });
  await revoke.press("Enter");
  expect(await dialog().count()).toBe(0);
  await page.getByRole("link", { name: "Fleet" }).click();
  await see("No service here follows a cluster");
  await see("capacity off");

  await page.getByRole("button", { name: "Sign out" }).click();
  await signIn(tokenOf("operator"));
  await see("leasing live");
  expect(await runPaddock(["backup", backup, `--data-dir=${first}`])).toMatchObject({ code: 0 });
  leasing.signal("SIGKILL");
  await see("Leasing is down.");
  expect(await runPaddock(["restore", backup, `--data-dir=${restored}`])).toMatchObject({
    code: 0,
  });
  await serveLeasing(restored);
  await see("Leasing is recovering");
  await seeNo("Leasing is down.");
  await expectAccessible();
  await act("Finish recovery");
  await seeNo("Leasing is recovering");
  expect((await user.leasing.getFleet({})).recovery).toBeUndefined();
  await page.goto("about:blank");
});
