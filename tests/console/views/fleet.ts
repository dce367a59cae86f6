import { cleanUp } from "@paddock/testing";
import { expect, test } from "vitest";
import { addToConfig, paddock, page, shell } from "../scene.ts";
import { dialog, expectAccessible, HTML, search, see, seeNo, visit } from "../steps.ts";

const cell = (label: string | RegExp) => page.getByRole("button", { name: label });
const attention = () => page.getByRole("list", { name: "Needs attention" });
const addNode = (name: string) =>
  shell("kubectl create -f -", {
    input: JSON.stringify({
      apiVersion: "v1",
      kind: "Node",
      metadata: {
        name,
        labels: { "karpenter.sh/nodepool": "spares", "topology.kubernetes.io/zone": "annex" },
      },
    }),
  });

test("nodes are grouped by pool and zone, and found by search, status and keyboard", async () => {
  await visit("/");
  const pool = page.getByRole("region", { name: "Pool cpu" });
  await see("sandbox-c", pool);
  expect(await pool.getByRole("button").count()).toBe(6);

  await cell("cpu-a1: free").focus();
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("Enter");
  await see("standard-16", dialog());
  expect(page.url()).toContain("/fleet?node=cpu-a2");
  await page.keyboard.press("Escape");
  await dialog().waitFor({ state: "detached" });
  expect(await page.locator(":focus").getAttribute("aria-label")).toBe("cpu-a2: free");

  await page.keyboard.press("/");
  await page.keyboard.type("gpu sandbox-b");
  await seeNo("cpu-b1");
  expect(await cell(/: free$/).allInnerTexts()).toEqual([expect.stringContaining("gpu-b1")]);
  await search("nonesuch");
  await see("Nothing matches “nonesuch”");
  await search("");
  await cell("0 broken").click();
  await see("No node is broken");
});

test("a node that joins, breaks and leaves shows each as it happens", async () => {
  // Until its pool's bootstrap timeout, a node that is not ready counts as preparing.
  const restore = addToConfig("capacity.yaml", { name: "spares", bootstrapTimeout: "1s" });
  await visit("/fleet");
  await addNode("spare");
  await cell("spare: free").waitFor();
  await see("annex");
  await shell("kubectl annotate node spare paddock.dev/ready=false");
  await cell("spare: broken, not ready").waitFor();
  await see("spare is broken", attention());
  await shell("kubectl delete node spare");
  restore();
  await seeNo("spare");
  await see("Nothing needs attention");
});

test("a leased node names its holder, and why its maintenance waits, and then drains", async () => {
  await visit("/fleet");
  const lease = await paddock.leasing.acquire({ names: ["gpu-a1"], owner: HTML });
  await cell(`gpu-a1: ${HTML}, leased`).waitFor();
  const { request } = await paddock.maintenance.requestMaintenance({
    nodes: ["gpu-a1"],
    reason: "firmware",
    owner: "ops",
  });
  const cancel = () => paddock.maintenance.cancelRequest({ id: request!.id });
  cleanUp(cancel);
  await see(`leased to ${HTML}`, attention());
  await expectAccessible();

  await attention().getByText("gpu-a1 is waiting for maintenance").click();
  await dialog().locator(".why").getByTitle(`lease/${lease.id}`).first().waitFor();
  await expectAccessible();
  await page.goBack();

  await lease.release("free");
  await cell(/gpu-a1: draining/).waitFor();
  await cancel();
  await cell("gpu-a1: free").waitFor();
});
