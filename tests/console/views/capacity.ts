import { cleanUp, eventually } from "@paddock/testing";
import { expect, test } from "vitest";
import { paddock, page, shell } from "../scene.ts";
import { expectAccessible, row, search, see, seeNo, visit } from "../steps.ts";

/** Used, leased, reserved, stranded, unavailable, free and total. */
async function figures(pool: string, resource: string): Promise<string[]> {
  const rows = page.getByRole("table", { name: `Resources of ${pool}` }).getByRole("row");
  const cells = await rows.filter({ hasText: resource }).getByRole("cell").allInnerTexts();
  return cells.slice(2);
}

const pod = (name: string, requests: object, more = {}) =>
  JSON.stringify({
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name },
    spec: { containers: [{ name, image: "example", resources: { requests } }], ...more },
  });

test("a pool's room is divided among pods, leases, reservations and what is stranded", async () => {
  await visit("/capacity");
  await see("of at most 6");
  // Pods of this size leave 6 of each node's 16 CPUs, and the cordoned node takes none.
  await shell("kubectl create -f - && kubectl cordon cpu-c2", {
    input: pod("wide", { cpu: "10" }, { nodeName: "cpu-a1" }),
  });
  cleanUp(async () => {
    await shell("kubectl delete pod wide --force && kubectl uncordon cpu-c2");
  });
  await shell("paddock capacity reserve cpu release --requests cpu=10 --count 2");
  cleanUp(async () => {
    await paddock.capacity.deleteReservation({ pool: "cpu", name: "release" });
  });
  const lease = await paddock.leasing.acquire({
    type: "gpu-node",
    owner: "ann",
  });
  cleanUp(() => lease.release("free"));
  await eventually(
    async () => {
      expect(await figures("cpu", "cpu")).toEqual(["10", "0", "20", "30", "16", "20", "96"]);
      expect((await figures("gpu", "nvidia.com/gpu")).slice(0, 2)).toEqual(["0", "8"]);
    },
    { timeoutMs: 30_000 },
  );
  await expectAccessible();

  await search("cpu");
  await seeNo("nvidia.com/gpu");
  await page.getByRole("link", { name: "cpu", exact: true }).click();
  await see("Cordoned", row("cpu-c2"));
  await see("cpu=20", row("release"));
  await see(/has size 6 and needs \d/);
  await expectAccessible();
});

test("a pasted pod is placed, and a faulty one is refused with its line", async () => {
  await visit("/capacity/fit");
  await see("Paste a pod to see where it fits");
  const paste = (text: string) => page.getByLabel("A pod or workload").fill(text);
  await page.getByRole("button", { name: "Try an example" }).click();
  await see("That is room for all 12 replicas.");

  await paste(pod("big", { cpu: "9" }));
  await see(/6 copies of Pod\/big fit, on 6 of \d+ nodes/);
  await see("Short of 2 cpu", row("cpu-a1"));
  await expectAccessible();
  await page.getByLabel("Pool").selectOption("gpu");
  await see("No copy of Pod/big fits.");
  await see("is not tolerated", row("gpu-a1"));

  await paste("kind: Pod\nspec: [");
  await see("Line 2:", page.getByRole("alert"));
  await paste("apiVersion: v1\nkind: ConfigMap\nmetadata: { name: a }");
  await see(/no Pod/i, page.getByRole("alert"));
});
