import { Pool } from "@paddock/api/capacity";
import { expect, test } from "vitest";
import { changed } from "./define.ts";

const target = { kind: "MachineDeployment", namespace: "fleet", name: "ci" };
const known = Pool.create({
  name: "ci",
  etag: "7",
  selector: "role=ci",
  shape: { resources: { cpu: "8" } },
  rules: { minSize: 1, maxSize: 5, maxIdle: 2, autoScaling: true },
  target: { ...target, apiVersion: "cluster.x-k8s.io/v1beta1" },
});

test("changes what the flags give, and keeps the rest with its etag", () => {
  expect(changed(known, { minSize: 0, autoScale: false, labels: { a: "b" }, target })).toEqual({
    ...known,
    shape: { ...known.shape, labels: { a: "b" } },
    rules: { ...known.rules, minSize: 0, autoScaling: false },
  });
  expect(changed(known, { unset: ["selector", "rules", "target"] })).toEqual({
    ...known,
    selector: "",
    rules: undefined,
    target: undefined,
  });
});

test("takes a MachineDeployment to be Cluster API's", () => {
  expect(changed(Pool.create(), { target }).target.apiVersion).toBe("cluster.x-k8s.io/v1beta2");
});

test.each([
  [{ minSize: 1 }, "--max-size"],
  [{ headroom: { cpu: "2" } }, "--headroom-chunks or --headroom-percent"],
  [{ headroomPercent: 25 }, "needs --headroom"],
  [{ target: { ...target, kind: "StatefulSet" } }, "--target-api-version"],
  [{ targetApiVersion: "apps/v1" }, "needs --target"],
])("says what %j lacks", (flags, message) => {
  expect(() => changed(Pool.create(), flags)).toThrow(message);
});
