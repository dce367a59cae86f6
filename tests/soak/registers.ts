// In each service, something that holds one value, affects nothing else and has an event.
import type { CallOptions, Paddock } from "@paddock/client";
import type { ServiceName } from "../support/fleet/index.ts";
import type { Note } from "./history.ts";

export const NOTE = "note";
const AMOUNT = "example.com/notes";

interface Register {
  /** Resolves with false if the service would not take it. */
  write(paddock: Paddock, value: string, options: CallOptions): Promise<boolean>;
  /** What the register that was to get `value` holds, from a list. */
  read(paddock: Paddock, value: string): Promise<{ value: string | undefined; cursor: string }>;
  /** The value that an event says was written. */
  writtenIn(event): string | undefined;
}

export const REGISTERS: Readonly<Record<ServiceName, Register>> = {
  leasing: {
    write: ({ leasing }, value, options) =>
      leasing
        .updateResource({ resource: { name: NOTE, labels: { value } } }, options)
        .then(Boolean),
    async read({ leasing }) {
      const { resources, cursor } = await leasing.listResources({ type: NOTE });
      return { value: resources[0]?.labels.value, cursor };
    },
    writtenIn: ({ resource }) => (resource?.name === NOTE ? resource.labels.value : undefined),
  },

  maintenance: {
    write({ maintenance }, value, options) {
      const budget = { name: NOTE, selector: `${NOTE}=${value}`, maxUnavailable: "1" };
      return maintenance.putBudget({ budget }, options).then(Boolean);
    },
    async read({ maintenance }) {
      const { budgets, cursor } = await maintenance.listBudgets();
      return { value: budgets.find(({ name }) => name === NOTE)?.selector.split("=")[1], cursor };
    },
    writtenIn: ({ budget }) => (budget?.name === NOTE ? budget.selector.split("=")[1] : undefined),
  },

  capacity: {
    write({ capacity }, value, options) {
      const machineType = { name: NOTE, resources: { cpu: "1" }, labels: { value } };
      return capacity.putMachineType({ machineType }, options).then(Boolean);
    },
    async read({ capacity }) {
      const { machineTypes, cursor } = await capacity.listMachineTypes();
      return { value: machineTypes.find(({ name }) => name === NOTE)?.labels.value, cursor };
    },
    writtenIn: ({ machineType }) => machineType?.labels.value,
  },

  quota: {
    async write({ quota }, value, options) {
      const claims = [{ name: NOTE, namespace: "default", amounts: { [AMOUNT]: value } }];
      return (await quota.putClaims({ claims }, options)).results[0]!.granted;
    },
    async read({ quota }) {
      const { claims, cursor } = await quota.listClaims({ namespace: "default" });
      return { value: claims[0]?.amounts[AMOUNT], cursor };
    },
    writtenIn: ({ claim }) => claim?.amounts[AMOUNT],
  },

  // Nothing of graph's can be overwritten, so each value has its own register: a run with no steps.
  graph: {
    write: ({ graph }, value, options) =>
      graph.deleteSet({ name: `${NOTE}-${value}`, allowMissing: true }, options).then(Boolean),
    async read({ graph }, value) {
      const { runs, cursor } = await graph.listRuns({ name: `${NOTE}-${value}` });
      return { value: runs.map(() => value).join(" and again "), cursor };
    },
    writtenIn: ({ name, run }) =>
      run?.state === "RUN_STATE_QUEUED"
        ? new RegExp(`^${NOTE}-(\\d+)$`).exec(name)?.[1]
        : undefined,
  },
};

export function noteOf(service: ServiceName, value: string): Note {
  return { register: `${service}'s ${NOTE}${service === "graph" ? ` ${value}` : ""}`, value };
}
