import { expect, test, vi } from "vitest";
import { readSnapshot } from "./index.ts";
import { configMap } from "./testing.ts";

const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap" };
const BUDGET = { apiVersion: "policy/v1", kind: "PodDisruptionBudget" };
const root = configMap("root");
const { metadata, data } = configMap("a");
const serving = ({ kind }) => (kind === "ConfigMap" ? [{ metadata, data }] : undefined);

test("lists each type by label in the root's namespace, and fills the items' types in", async () => {
  const list = vi.fn(serving);
  const snapshot = await readSnapshot({ list }, root, { app: "x" }, [
    CONFIG_MAP,
    { ...BUDGET, optional: true },
  ]);
  expect([...snapshot]).toEqual([["ConfigMap/shop/a", configMap("a")]]);
  expect(list).toHaveBeenCalledWith({ ...CONFIG_MAP, namespace: "shop", labels: { app: "x" } });
});

test("fails on a type that is not served, and on a failed list even of an optional one", async () => {
  await expect(readSnapshot({ list: serving }, root, {}, [BUDGET])).rejects.toThrow(
    "does not serve PodDisruptionBudget.policy",
  );
  const list = () => Promise.reject(new Error("forbidden"));
  await expect(readSnapshot({ list }, root, {}, [{ ...BUDGET, optional: true }])).rejects.toThrow(
    "forbidden",
  );
});
