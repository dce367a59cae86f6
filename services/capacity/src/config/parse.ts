import type { CapacityGroup, MachineType, Pool } from "@paddock/capacity-model";
import { type Field, type Parsed, Problems, quote, readConfig } from "@paddock/documents";
import { parseVector, type Vector } from "@paddock/resources";
import type { Definitions } from "../domain/catalog.ts";
import { targetKey } from "../domain/targets.ts";
import { readPool } from "./pool.ts";
import { keysOf, readCount, readLabels, readName, readQuantities, required } from "./values.ts";

const KEYS = ["pools", "machineTypes", "reservations"] as const;

/** Reads a pools file, bare or in its ConfigMap. `file` names it in problems. */
export function parseConfig(bytes: Uint8Array, file: string): Parsed<Definitions> {
  const problems = new Problems(file);
  const root = readConfig(bytes, problems, KEYS);
  const config = root?.expectMap() ? readDefinitions(root) : undefined;
  const { errors, warnings } = problems;
  return problems.failed ? { errors, warnings } : { config, errors, warnings };
}

function readDefinitions(root: Field): Definitions {
  const key = keysOf(root, KEYS);
  const targets = new Map<string, string>();
  const readPoolOnce = (item: Field): Pool | undefined => {
    const pool = readPool(item);
    if (!pool?.target) return pool;
    const other = targets.get(targetKey(pool.target));
    if (other) item.get("target").error(`is also the target of pool ${quote(other)}`);
    targets.set(targetKey(pool.target), pool.name);
    return pool;
  };
  return {
    pools: readList(key("pools"), readPoolOnce, ({ name }) => name),
    machineTypes: readList(key("machineTypes"), readMachineType, ({ name }) => name),
    groups: readList(key("reservations"), readReservation, ({ pool, name }) => `${pool}/${name}`),
  };
}

function readList<Item>(
  list: Field,
  read: (item: Field) => Item | undefined,
  keyOf: (item: Item) => string,
): Item[] {
  const lines = new Map<string, number>();
  return list.items().flatMap((field) => {
    const item = field.expectMap() ? read(field) : undefined;
    if (item === undefined) return [];
    const earlier = lines.get(keyOf(item));
    if (earlier) field.get("name").error(`is already defined on line ${earlier}`);
    lines.set(keyOf(item), field.line);
    return [item];
  });
}

function readMachineType(item: Field): MachineType | undefined {
  const key = keysOf(item, ["name", "resources", "labels"]);
  const name = required(key("name"), readName);
  const resources = required(key("resources"), readResources);
  const labels = readLabels(key("labels"));
  return name && resources ? { name, resources, labels } : undefined;
}

function readReservation(item: Field): CapacityGroup | undefined {
  const key = keysOf(item, ["pool", "name", "resources", "count"]);
  const pool = required(key("pool"), readName);
  const name = required(key("name"), readName);
  const resources = required(key("resources"), readResources);
  const count = required(key("count"), readCount);
  if (!pool || !name || !resources || count === undefined) return undefined;
  return { pool, name, resources, count };
}

function readResources(field: Field): Vector | undefined {
  if (field.node?.kind === "map" && field.node.entries.length === 0) {
    return field.error("must name at least one resource");
  }
  return parseVector(readQuantities(field), "");
}
