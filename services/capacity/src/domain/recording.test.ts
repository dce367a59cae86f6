import { definePool, parseVector } from "@paddock/capacity-model";
import { describe, expect, test } from "vitest";
import { Desk } from "../testing/desk.ts";
import { NO_DEFINITIONS } from "./catalog.ts";
import * as definitions from "./definitions.ts";

function eventsAfter(desk, change) {
  change();
  desk.record();
  return desk.events();
}

describe("events", () => {
  test("tell of each change to a node once", () => {
    const desk = Desk.withFarm(["a"]);
    const after = (change) => eventsAfter(desk, change);
    expect(after(() => desk.node("a", { cpu: "9" }))).toEqual([]);
    expect(after(() => desk.pod("work", "1", "a"))).toEqual(["node.updated a"]);
    expect(after(() => desk.pod("more", "1", "a"))).toEqual([]);
    expect(after(() => desk.node("a", { spec: { unschedulable: true } }))).toEqual([
      "node.reclassified a",
    ]);
    expect(after(() => desk.node("a", { metadata: { uid: "reborn" } }))).toEqual([
      "node.left a",
      "node.joined a",
    ]);
    expect(after(() => desk.cluster.delete("Node", "a"))).toEqual(["node.left a"]);
  });

  test("do not say that a node has left when it only cannot be read", () => {
    const desk = Desk.withFarm(["a"]);
    expect(eventsAfter(desk, () => desk.node("a", { cpu: "lots" }))).toEqual([]);
    expect(desk.cluster.malformed).toHaveLength(1);
  });

  test("tell of a pool that labels form, and of its end", () => {
    const desk = new Desk();
    expect(eventsAfter(desk, () => desk.node("a"))).toEqual(["pool.created farm", "node.joined a"]);
    expect(eventsAfter(desk, () => desk.cluster.delete("Node", "a"))).toEqual([
      "pool.deleted farm",
      "node.left a",
    ]);
  });

  test("tell when a pool becomes short, and when it ceases to be", () => {
    const desk = Desk.withFarm([]);
    expect(eventsAfter(desk, () => desk.pod("one", "8"))).toEqual(["pool.short farm"]);
    expect(eventsAfter(desk, () => desk.pod("two", "8"))).toEqual([]);
    expect(eventsAfter(desk, () => desk.read(2))).toEqual([
      "pool.resized farm",
      "pool.satisfied farm",
    ]);
  });
});

describe("definitions", () => {
  const defining = (name) => ({ ...NO_DEFINITIONS, pools: [definePool({ name })] });
  const reasonOf = (desk, decision) => desk.decide(decision)?.reason;
  const row = { pool: "farm", name: "db", resources: { cpu: "2" }, count: 1 };

  test("come from the file first, then the API, then Titus", () => {
    const desk = Desk.withFarm([]);
    const origin = () => desk.picture.entries.get("farm").origin;
    desk.titus = defining("farm");
    expect(origin()).toBe("api");
    desk.config = defining("farm");
    expect(origin()).toBe("config");
    expect(reasonOf(desk, (tx) => definitions.deletePool(tx, "farm", ""))).toBeUndefined();
    desk.config = NO_DEFINITIONS;
    expect(origin()).toBe("titus");
  });

  test("are changed only where they are kept", () => {
    const desk = Desk.withFarm([]);
    desk.config = {
      ...defining("filed"),
      groups: [{ ...row, resources: parseVector(row.resources, "") }],
    };
    desk.titus = defining("elastic");
    desk.node("stray", { metadata: { labels: {} } });
    const names = ["filed", "elastic", "farm", "default", "absent"];
    const update = (name) => (tx) => definitions.updatePool(tx, { name, etag: "old" }, {});
    expect(names.map((name) => reasonOf(desk, update(name)))).toEqual([
      "MANAGED_BY_CONFIG",
      "MANAGED_BY_TITUS",
      "ETAG_MISMATCH",
      "POOL_NOT_DEFINED",
      "POOL_NOT_FOUND",
    ]);
    expect(
      names.map((name) => reasonOf(desk, (tx) => definitions.createPool(tx, name, {}))),
    ).toEqual(["MANAGED_BY_CONFIG", "MANAGED_BY_TITUS", "ALREADY_EXISTS", undefined, undefined]);
    expect(reasonOf(desk, (tx) => definitions.putReservation(tx, row, ""))).toBe(
      "MANAGED_BY_CONFIG",
    );
  });

  test("keep their etag, and make no event, when nothing changes", () => {
    const desk = Desk.withFarm([]);
    const { version } = desk.farm;
    desk.decide((tx) =>
      definitions.updatePool(tx, { name: "farm", etag: version }, { headroom: undefined }),
    );
    for (const count of [1, 1, 2])
      desk.decide((tx) => definitions.putReservation(tx, { ...row, count }, ""));
    expect(desk.farm.version).toBe(version);
    expect(desk.events()).toEqual(["reservation.created farm/db", "reservation.updated farm/db"]);
    expect(reasonOf(desk, (tx) => definitions.putReservation(tx, row, "old"))).toBe(
      "ETAG_MISMATCH",
    );
  });
});
