import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, tempDir } from "@paddock/testing";
import { expect, test } from "vitest";
import { addToConfig, paddock, page } from "../scene.ts";
import { act, dialog, expectAccessible, HTML, row, search, see, seeNo, visit } from "../steps.ts";

const table = (name: string) => page.getByRole("table", { name });
const tab = (name: string) =>
  page.getByRole("navigation", { name: "Lists" }).getByText(name).click();
const rigFor = (owner: string) => paddock.leasing.acquire({ type: "test-rig", owner });
const leaseOf = async ({ id }) => (await paddock.leasing.getLease({ id })).lease;

test("a waiter says why, and has its turn once the holder is released", async () => {
  await visit("/leases");
  await table("Types").getByRole("link", { name: "test-rig" }).click();
  await see("paddock lease acquire test-rig");
  const held = await rigFor(HTML);
  const waiting = rigFor("bo");
  await see(HTML, table("Holders"));
  await see("bo", table("Queue"));
  await expectAccessible();

  await table("Queue").getByRole("link", { name: "bo" }).click();
  await see("test-rig", dialog().locator(".why"));
  await page.keyboard.press("Escape");

  await row(HTML).getByRole("button", { name: "Release" }).click();
  await see(`Release the lease of ${HTML}?`, dialog());
  await expectAccessible();
  await dialog().getByRole("button", { name: "Go back" }).click();
  expect(await leaseOf(held)).toMatchObject({ phase: "LEASE_PHASE_HELD" });

  await act("Release", row(HTML), { State: "free" });
  await see("bo", table("Holders"));
  await seeNo(HTML);
  await (await waiting).release("free");
  await see("Nobody holds anything");
});

test("the timeline and the wait times have those leases, and each has a URL", async () => {
  await visit("/leases/test-rig?tab=waits");
  await see(HTML, table("Wait times"));
  await expectAccessible();
  await tab("Timeline");
  await page.getByLabel("Period").selectOption("15m");
  await page.reload();
  expect(await page.getByLabel("Period").inputValue()).toBe("15m");
  const bar = page.getByRole("list", { name: "Timeline" }).getByRole("link", { name: HTML });
  await bar.waitFor();
  await expectAccessible();
  await bar.press("Enter");
  await see(`Lease of ${HTML} released`, dialog());
});

test("a request over its quota counts as waiting, and can be withdrawn", async () => {
  await visit("/leases/gpu-node");
  const request = { type: "gpu-node", namespace: "team-a" };
  const held = await paddock.leasing.acquire({ ...request, count: 2, owner: "ann" });
  const outcome = paddock.leasing.acquire({ ...request, owner: "bo" }).catch((error) => error);
  await see("quota", table("Queue"));
  await see(/^Waiting\s*1 longest/);
  await table("Queue").getByRole("link", { name: "bo", exact: true }).click();
  await see("team-a", dialog().locator(".why"));
  await act("Withdraw", dialog());
  expect(await outcome).toBeInstanceOf(Error);
  await held.release("free");
});

test("a revocation gives its notice and reason, and a bad notice changes nothing", async () => {
  const held = await rigFor("ann");
  await visit(`/leases?lease=${held.id}`);
  await dialog().getByRole("button", { name: "Revoke" }).click();
  await dialog().getByLabel("Notice").fill("soon");
  await page.keyboard.press("Enter");
  await see("soon", dialog().getByRole("alert"));
  await page.keyboard.press("Escape");
  expect((await leaseOf(held))?.revocation).toBeUndefined();

  await act("Revoke", dialog(), { Notice: "1h", Reason: HTML });
  await see(new RegExp(`Revoked by local, with effect in (1h|59m)`), dialog());
  expect(await leaseOf(held)).toMatchObject({
    phase: "LEASE_PHASE_HELD",
    revocation: { reason: HTML },
  });
  await act("Revoke", dialog(), { Notice: "" });
  await see("Lease of ann revoked", dialog());
  await eventually(async () => {
    expect((await paddock.leasing.getResource({ name: "rig-1" })).resource?.state).toBe("free");
  });
});

test("a quarantined resource shows its failure, and is tried again when that is lifted", async () => {
  const mended = join(tempDir(), "mended");
  const command = ["sh", "-c", 'test -e "$0" || { echo "$1" >&2; exit 1; }', mended, HTML];
  const phone = {
    type: "phone",
    state: "dirty",
    names: ["pixel"],
    paddock: { clean: { command, attempts: 1 } },
  };
  const restore = addToConfig("leasing.yaml", phone);

  await visit("/fleet");
  await page.getByText("1 phone resource in quarantine").click();
  await table("Resources").getByRole("link", { name: "pixel" }).click();
  await see(HTML, dialog());
  await expectAccessible();
  writeFileSync(mended, "");
  await act("Lift quarantine", dialog());
  await see("pixel free", dialog());
  await page.keyboard.press("Escape");
  await see("Nothing matches “quarantined”");
  await search("pix");
  await see("free", row("pixel"));

  restore();
  await see("There is no type “phone”");
});
