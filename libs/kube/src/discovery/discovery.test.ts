import { eventually } from "@paddock/testing";
import { expect, test } from "vitest";
import { scriptedServer } from "../../test/harness.ts";
import { Discovery } from "./discovery.ts";
import { type ServedVersion, versionResources } from "./documents.ts";

const WIDGET = { apiVersion: "example.com/v1", kind: "Widget" };
const widgets = { resources: [{ name: "widgets", kind: "Widget", namespaced: true }] };
const served = [{ ...WIDGET, resources: versionResources(WIDGET.apiVersion, widgets) }];

function manualDiscovery() {
  const readings: ((versions: ServedVersion[]) => void)[] = [];
  const discovery = new Discovery(() => new Promise((resolve) => readings.push(resolve)));
  const reading = (count: number) =>
    eventually(() => {
      expect(readings).toHaveLength(count);
      return readings[count - 1]!;
    });
  return { discovery, readings, reading };
}

test("misses share one reading, and hits need none", async () => {
  const { discovery, readings, reading } = manualDiscovery();
  const first = Array.from({ length: 50 }, () => discovery.resolve(WIDGET));
  const finish = await reading(1);
  const late = discovery.resolve(WIDGET);
  finish(served);
  await Promise.all([...first, late]);
  expect(await discovery.resolve(WIDGET)).toMatchObject({ plural: "widgets" });
  expect(readings).toHaveLength(1);
});

test("a reading that began before a miss cannot rule the kind out", async () => {
  const { discovery, reading } = manualDiscovery();
  const early = discovery.find(WIDGET);
  const finish = await reading(1);
  const late = Promise.all([discovery.find(WIDGET), discovery.find(WIDGET)]);
  finish([]);
  expect(await early).toBeUndefined();
  (await reading(2))(served);
  expect(await late).toMatchObject([WIDGET, WIDGET]);
});

test("one caller's abort leaves the reading to the others", async () => {
  const { discovery, reading } = manualDiscovery();
  const controller = new AbortController();
  const aborted = discovery.find(WIDGET, controller.signal);
  const patient = discovery.find(WIDGET);
  controller.abort(new Error("enough"));
  await expect(aborted).rejects.toThrow("enough");
  (await reading(1))(served);
  expect(await patient).toMatchObject(WIDGET);
});

test("a failed reading is not remembered", async () => {
  let readings = 0;
  const discovery = new Discovery(() =>
    readings++ === 0 ? Promise.reject(new Error("down")) : Promise.resolve(served),
  );
  await expect(discovery.find(WIDGET)).rejects.toThrow("down");
  expect(await discovery.find(WIDGET)).toMatchObject(WIDGET);
});

test("without aggregation it reads each version, and passes over one that is down", async () => {
  const group = (...names: string[]) => ({ versions: names.map((one) => ({ groupVersion: one })) });
  const status = { name: "widgets/status", kind: "Widget", namespaced: true };
  const { client } = await scriptedServer(({ reply }) => reply(503, "service unavailable"), {
    discovery: new Map<string, object>([
      ["/api", { versions: [] }],
      ["/apis", { groups: [group("down.io/v1"), group("example.com/v2", "example.com/v1")] }],
      ["/apis/example.com/v1", { resources: [...widgets.resources, status] }],
      ["/apis/example.com/v2", widgets],
    ]),
  });
  const { discovery } = client;
  expect(await discovery.find(WIDGET)).toMatchObject({ subresources: ["status"] });
  expect(await discovery.find({ group: "example.com", kind: "Widget" })).toMatchObject({
    apiVersion: "example.com/v2",
  });
  await expect(discovery.find({ group: "down.io", kind: "Any" })).rejects.toMatchObject({
    message: "the cluster's down.io/v1 API is unavailable",
    transient: true,
  });
});
