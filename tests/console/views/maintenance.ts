import { cleanUp, eventually } from "@paddock/testing";
import { expect, test } from "vitest";
import { paddock, page, shell } from "../scene.ts";
import { act, dialog, expectAccessible, HTML, row, search, see, seeNo, visit } from "../steps.ts";

const stateOf = async (id: string) => (await paddock.maintenance.getRequest({ id })).request!.state;

test("a rollout is approved, waits for a budget, and is paused, resumed and cancelled", async () => {
  await visit("/maintenance");
  await see("Every node is in service");
  // Which of two nodes gets a zone's only slot is a race, so this one's is taken beforehand.
  await shell("kubectl cordon cpu-a1");
  cleanUp(async () => {
    await shell("kubectl uncordon cpu-a1");
  });
  const { request } = await paddock.maintenance.requestMaintenance({
    nodes: ["cpu-a2", "cpu-b1"],
    reason: `new disks ${HTML}`,
    owner: HTML,
    needsApproval: true,
    rollout: { maxUnavailable: "2" },
  });
  const { id } = request!;
  await see("Needs approval", row("new disks"));
  await see("Its rollout needs approval", row("cpu-a2"));
  await see("Cordoned", row("cpu-a1"));

  await row("new disks").getByRole("button", { name: "Approve" }).click();
  await see(HTML, dialog());
  await dialog().getByRole("button", { name: "Go back" }).click();
  expect(await stateOf(id)).toBe("REQUEST_STATE_UNAPPROVED");
  await act("Approve", row("new disks"));
  await see("Drained", row("cpu-b1"));
  await see(/^1 of 1 Full$/, page.locator(".budget-domain", { hasText: "sandbox-b" }));
  await expectAccessible();

  await page.getByRole("link", { name: "new disks" }).press("Enter");
  expect(page.url()).toContain(`/maintenance/requests/${id}`);
  await see("budget/one-per-zone/sandbox-a", page.locator(".why"));
  await see("cpu-a1 is cordoned", page.locator(".why"));
  await seeNo("cpu-b1 is out for maintenance", page.locator(".why"));
  await see(/^paddock maintenance complete cpu-b1$/, page.locator(".why"));
  expect(await page.locator("main:focus").count()).toBe(1);
  await expectAccessible();
  await search("cpu-a2");
  await seeNo(/^cpu-b1$/, page.getByRole("table"));
  await see("cpu-a2", page.getByRole("table"));

  await act("Pause", undefined, { Reason: "lunch" });
  expect(await stateOf(id)).toBe("REQUEST_STATE_PAUSED");
  await act("Resume");
  expect(await stateOf(id)).toBe("REQUEST_STATE_RUNNING");
  await act("Cancel");
  await see("Cancelled", page.locator(".page-head"));
  expect(await stateOf(id)).toBe("REQUEST_STATE_CANCELLED");
});

test("a freeze holds a node back, and the node shows that and its checks", async () => {
  await visit("/maintenance");
  await act("Freeze fleet", undefined, { Reason: HTML });
  await see(`The fleet is frozen: ${HTML}`);
  await shell("kubectl label node cpu-c1 cloud.sap/maintenance-profile=reboot reboot=needed");
  cleanUp(async () => {
    await shell("kubectl label node cpu-c1 cloud.sap/maintenance-profile-");
  });
  await see("Maintenance required", row("cpu-c1"));

  await page.getByRole("link", { name: "cpu-c1" }).press("Enter");
  await see("frozen", dialog().locator(".why"));
  await see("True", dialog().getByRole("listitem").filter({ hasText: "(hasLabel)" }));
  await expectAccessible();
  await shell("kubectl label node cpu-c1 reboot-");
  await see("Operational", dialog().getByRole("heading", { level: 2 }));
  await page.keyboard.press("Escape");

  await act("Resume fleet");
  await seeNo("The fleet is frozen:");
  await eventually(async () =>
    expect((await paddock.maintenance.getFleet({})).freeze).toBeUndefined(),
  );
  await page.getByLabel("Show idle nodes").check();
  await see("Operational", row("gpu-a1"));
});
