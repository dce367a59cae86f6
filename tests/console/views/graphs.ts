import { cleanUp } from "@paddock/testing";
import { expect, test } from "vitest";
import { paddock, page, shell } from "../scene.ts";
import { act, dialog, expectAccessible, HTML, row, search, see, seeNo, visit } from "../steps.ts";

const box = (name: string) => page.locator(".graph-vertex", { hasText: name });

function object(kind: string, name: string, after: string, more: object) {
  const annotations = after
    ? { "config.kubernetes.io/depends-on": `/namespaces/default/${after}` }
    : {};
  return { apiVersion: "v1", kind, metadata: { name, annotations }, ...more };
}

const settings = (note: string) => object("ConfigMap", "settings", "", { data: { note } });
/** It is not ready until its gate is lifted. */
const gate = object("Pod", "gate", "ConfigMap/settings", {
  spec: {
    schedulingGates: [{ name: "example.com/gate" }],
    containers: [{ name: "gate", image: "example" }],
    terminationGracePeriodSeconds: 0,
  },
});
const last = object("ConfigMap", "last", "Pod/gate", {});

/** Resolves to how the run ended. */
function apply(name: string, objects: object[]): Promise<string> {
  return paddock.graph.apply({ name, namespace: "default", objects }).then(
    () => "succeeded",
    (error: { reason: string }) => error.reason,
  );
}

test("a run is drawn as it goes, and each vertex has its result and diff", async () => {
  cleanUp(async () => {
    await paddock.graph.delete({ name: "site" });
  });
  await visit("/graphs?q=site");
  expect(await apply("site", [settings("plain")])).toBe("succeeded");
  const ended = apply("site", [settings(HTML), gate, last]);
  await row("Running").getByRole("link", { name: "site" }).click();
  await see("updated", box("settings"));
  await see("waiting", box("gate"));
  await see("pending", box("last"));
  await see("Pod/default/gate", page.locator(".why"));
  expect(await page.locator(".graph-sheet > div > svg path").count()).toBe(2);
  await expectAccessible();

  await shell(`kubectl patch pod gate -p '{"spec":{"schedulingGates":null}}'`);
  await see("created", box("last"));
  expect(await ended).toBe("succeeded");
  await see("Succeeded", page.locator(".page-head"));

  await box("gate").focus();
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.press("Enter");
  await see("note: plain", dialog().locator('[data-mark="-"]'));
  await see(HTML, dialog().locator('[data-mark="+"]'));
  await expectAccessible();
  await page.keyboard.press("Escape");

  const width = async () => (await box("gate").boundingBox())!.width;
  const before = await width();
  await page.getByRole("button", { name: "Zoom out" }).click();
  await expect.poll(width).toBeLessThan(before);
  await search("gate");
  await seeNo("ConfigMap/default/last");
  await see("gate", box("gate").locator("mark"));

  await page.getByRole("link", { name: "site", exact: true }).click();
  await see("ConfigMap", row("settings"));
  await page.getByRole("link", { name: "Sets" }).click();
  await see("Succeeded", row("site"));
  await expectAccessible();
});

test("a failure names its cause, and a run can be cancelled", async () => {
  cleanUp(async () => {
    await paddock.graph.delete({ name: "faulty" });
  });
  await visit("/graphs?q=faulty");
  const port = object("Service", "port", "", { spec: { ports: [{ port: 99_999 }] } });
  const ended = apply("faulty", [port, settings("plain"), gate, last]);
  await page.getByRole("link", { name: "faulty" }).click();
  await see("failed", box("port"));
  await see("must be between 1 and 65535", row("Service/default/port"));
  await see("waiting", box("gate"));
  await act("Cancel run");
  expect(await ended).toBe("RUN_CANCELLED");
  await see("cancelled", box("last"));
  await see("Cancelled by local");
});
