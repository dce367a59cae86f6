import {
  type CapacityGroup,
  definePool,
  type MachineType,
  type Pool,
} from "@paddock/capacity-model";
import { parseVector } from "@paddock/resources";
import { pairKey, type Registry } from "./registry.ts";
import type { MachineTypeRow, PoolRow, PoolSpec, ReservationRow, Origin } from "./rows.ts";
import { targetKey, targetRef } from "./targets.ts";

/** What one origin defines. A pool's `version` changes with its definition, and not with its size. */
export interface Definitions {
  readonly pools: readonly Pool[];
  readonly machineTypes: readonly MachineType[];
  readonly groups: readonly CapacityGroup[];
}

export const NO_DEFINITIONS: Definitions = { pools: [], machineTypes: [], groups: [] };

export interface Problem {
  readonly kind: string;
  readonly name: string;
  readonly message: string;
}

export interface Defined<Definition> {
  readonly definition: Definition;
  readonly origin: Origin;
}

/** A pool with what has been recorded of it. */
export interface PoolEntry {
  /** Its `size` is in shapes, and its `version` is the etag. */
  readonly pool: Pool;
  readonly origin: Origin;
  /** Of the definition. */
  readonly version: string;
  /** The size in the target's own units: a `/scale` subresource counts nodes. */
  readonly units: number | undefined;
  readonly shapesPerUnit: number;
}

/** Every definition that is in force. Of two with one name, the earlier origin's wins. */
export class Catalog {
  /** In the order in which their selectors are tried. */
  readonly pools = new Map<string, Defined<Pool>>();
  readonly machineTypes = new Map<string, Defined<MachineType>>();
  /** By `pairKey`. Titus may have several of one name, which add up. */
  readonly groups = new Map<string, Defined<CapacityGroup>[]>();
  readonly problems: Problem[] = [];
  readonly #poolByTarget = new Map<string, string>();

  constructor(config: Definitions, registry: Registry, titus: Definitions) {
    this.#add("config", config);
    this.#add("api", {
      pools: Array.from(registry.pools.values(), poolOfRow).sort((a, b) =>
        a.name < b.name ? -1 : 1,
      ),
      machineTypes: Array.from(registry.machineTypes.values(), machineTypeOfRow),
      groups: Array.from(registry.reservations.values(), groupOfRow),
    });
    this.#add("titus", titus);
  }

  poolWithTarget(key: string): string | undefined {
    return this.#poolByTarget.get(key);
  }

  #add(origin: Origin, { pools, machineTypes, groups }: Definitions): void {
    for (const pool of pools) {
      if (this.pools.has(pool.name)) continue;
      this.pools.set(pool.name, { definition: this.#withOwnTarget(pool), origin });
    }
    for (const definition of machineTypes) {
      if (this.machineTypes.has(definition.name)) continue;
      this.machineTypes.set(definition.name, { definition, origin });
    }
    for (const definition of groups) {
      const key = pairKey(definition.pool, definition.name);
      const namesakes = this.groups.get(key);
      if (!namesakes) this.groups.set(key, [{ definition, origin }]);
      else if (namesakes[0]?.origin === origin) namesakes.push({ definition, origin });
    }
  }

  /** Two pools that sized one target would undo each other's work for ever. */
  #withOwnTarget(pool: Pool): Pool {
    const { name, target } = pool;
    if (!target) return pool;
    const other = this.#poolByTarget.get(targetKey(target));
    if (other === undefined) {
      this.#poolByTarget.set(targetKey(target), name);
      return pool;
    }
    const message = `target: is ignored, since pool "${other}" has ${targetRef(target)} too`;
    this.problems.push({ kind: "Pool", name, message });
    return { ...pool, target: undefined, version: `${pool.version}-untargeted` };
  }
}

/** Throws a `CapacityError` that names the field. */
export function poolOfSpec(name: string, { shape, ...spec }: PoolSpec, version = ""): Pool {
  const { resources, labels, taints } = shape ?? {};
  return definePool({ ...spec, name, shape: resources, labels, taints, version });
}

const poolOfRow = memoised((row: PoolRow) => poolOfSpec(row.name, row.spec, row.version));

export const machineTypeOfRow = memoised((row: MachineTypeRow): MachineType => ({
  ...row,
  resources: parseVector(row.resources, "machine_type.resources"),
}));

export const groupOfRow = memoised((row: ReservationRow): CapacityGroup => ({
  ...row,
  resources: parseVector(row.resources, "reservation.resources"),
}));

/** A row is replaced rather than changed, so each needs reading only once. */
function memoised<Row extends object, Result>(read: (row: Row) => Result): (row: Row) => Result {
  const known = new WeakMap<Row, Result>();
  return (row) => {
    const result = known.get(row) ?? read(row);
    known.set(row, result);
    return result;
  };
}
