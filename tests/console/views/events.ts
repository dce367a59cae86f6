import { cleanUp, freePortBase } from "@paddock/testing";
import { expect, test } from "vitest";
import { paddock, page, shell, startUntil } from "../scene.ts";
import { dialog, expectAccessible, HTML, row, search, see, seeNo, visit } from "../steps.ts";

async function leaseFor(owner: string) {
  const lease = await paddock.leasing.acquire({ type: "cloud-project", owner });
  cleanUp(() => lease.release("free"));
  return lease;
}

test("the feed has what came before and what comes, and can be narrowed and paused", async () => {
  await leaseFor("early-bird");
  await visit("/events");
  await see("lease.granted", row("early-bird"));
  await leaseFor(`late ${HTML}`);
  await see("lease.granted", row(`late ${HTML}`));
  await expectAccessible();

  await page.getByRole("button", { name: "Pause" }).click();
  await leaseFor("meanwhile");
  await see(/^Paused, \d+ new$/);
  expect(await row("meanwhile").count()).toBe(0);
  await page.getByRole("button", { name: "Resume" }).click();
  await see("lease.granted", row("meanwhile"));

  await search("early-bird");
  await seeNo("meanwhile");
  await page
    .getByRole("navigation", { name: "Services" })
    .getByRole("link", { name: "Quota" })
    .click();
  await see("Nothing matches “early-bird”");
});

test("an event opens its trace as a waterfall, at a URL of its own", async () => {
  const lease = await leaseFor("traced");
  await visit("/events?service=leasing&q=traced");
  await row("traced").getByRole("link", { name: "lease.granted" }).press("Enter");
  await page.reload();
  await see(`"id": "${lease.id}"`, dialog());
  const span = dialog().locator("details", { hasText: "Acquire" }).first();
  await span.locator("summary").press("Enter");
  await see("rpc.method", span);
  await expectAccessible();
  await dialog().getByRole("link", { name: lease.id }).click();
  expect(page.url()).toContain(`lease=${lease.id}`);
});

test("outside the sandbox, an event links to the user's own trace viewer", async () => {
  await leaseFor("linked");
  const [server, port] = [await shell('printf %s "$PADDOCK_SERVER"'), await freePortBase()];
  const flags = [
    `--leasing-server=${server}`,
    "--console-trace-link=https://traces.example/{traceId}",
  ];
  await startUntil("serving", ["serve", "console", ...flags], port);
  await visit("/events?q=linked", `http://127.0.0.1:${port + 3}`);
  await row("linked").getByRole("link", { name: "lease.granted" }).click();
  const link = dialog().getByRole("link", { name: "Open the trace" });
  expect(await link.getAttribute("href")).toMatch(/^https:\/\/traces\.example\/[0-9a-f]{32}$/);
  await page.goto("about:blank");
});
