import type { FleetConfig, TypeConfig } from "@paddock/leasing/config";

export interface Summary {
  readonly types: number;
  readonly staticResources: number;
  readonly dynamicTypes: number;
  /** The sum of their max-counts. */
  readonly maxDynamicResources: number;
  /** For each type whose resources are nodes, its capacity pool. */
  readonly pools: Readonly<Record<string, string>>;
  /** The types that each helper is on for. */
  readonly helpers: Readonly<Record<"reap" | "clean" | "setup" | "teardown" | "retire", string[]>>;
  /** The types with resources that start dirty, and that no step would ever make free. */
  readonly needJanitor: string[];
}

export function summarize({ types }: FleetConfig): Summary {
  const dynamic = types.filter((type) => type.lifeCycle);
  const names = (some: readonly TypeConfig[]) => some.map((type) => type.name);
  return {
    types: types.length,
    staticResources: types.reduce((sum, type) => sum + type.resources.length, 0),
    dynamicTypes: dynamic.length,
    maxDynamicResources: dynamic.reduce((sum, type) => sum + (type.lifeCycle?.maxCount ?? 0), 0),
    pools: Object.fromEntries(
      types.flatMap(({ name, mirror }) => (mirror ? [[name, mirror.pool]] : [])),
    ),
    helpers: {
      reap: names(types.filter(({ policy }) => policy.ttlMs !== undefined)),
      clean: names(types.filter(({ policy }) => policy.clean)),
      setup: names(
        types.filter(({ policy, lifeCycle, mirror }) => policy.setup && (lifeCycle ?? mirror)),
      ),
      teardown: names(dynamic.filter(({ policy }) => policy.teardown)),
      retire: names(dynamic.filter(({ policy }) => policy.retire !== false)),
    },
    needJanitor: names(types.filter(staysDirty)),
  };
}

function staysDirty({ policy, resources, lifeCycle, mirror }: TypeConfig): boolean {
  if (policy.clean) return false;
  if ((lifeCycle ?? mirror)?.initialState === "dirty" && !policy.setup) return true;
  return resources.some(({ state }) => state === "dirty");
}
