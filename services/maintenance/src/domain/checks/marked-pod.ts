interface Expression {
  readonly key: string;
  readonly operator: string;
  readonly values?: readonly string[];
}

interface PodWithAffinity {
  readonly spec?: {
    readonly affinity?: {
      readonly nodeAffinity?: {
        readonly preferredDuringSchedulingIgnoredDuringExecution?: readonly {
          readonly preference?: { readonly matchExpressions?: readonly Expression[] };
        }[];
      };
    };
  };
}

/** Whether the pod prefers operational nodes, which is what the `affinity` check looks for. */
export function isMarkedPod({ spec }: PodWithAffinity): boolean {
  const terms = spec?.affinity?.nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? [];
  return terms.some(({ preference }) => preference?.matchExpressions?.some(prefersOperational));
}

function prefersOperational({ key, operator, values = [] }: Expression): boolean {
  const onlyOperational = values.length === 1 && values[0] === "operational";
  return key === "cloud.sap/maintenance-state" && operator === "In" && onlyOperational;
}
