import type { KubeObject } from "@paddock/kube";
import {
  ANCHOR,
  CONFIGURATION,
  CONFIGURATION_NAME,
  HNC_GROUP,
  HNC_VERSION,
  HRQ,
} from "../domain/hierarchy/names.ts";

// The source of deploy/crds/, which a test keeps in step. Nothing has a status subresource, since
// HNC's clients write status by ordinary updates.

const text = (description: string) => ({ type: "string", description });
const listOf = (items: object, description: string) => ({ type: "array", description, items });
const fields = (properties: object, required?: string[]) => ({
  type: "object",
  ...(required && { required }),
  properties,
});

const quantities = (description: string) => ({
  type: "object",
  description,
  // Not int-or-string, which refuses `cpu: 1.5`. The webhook checks each value.
  additionalProperties: { "x-kubernetes-preserve-unknown-fields": true },
});

const managed = () => {
  const pair = () =>
    fields({ key: { type: "string" }, value: { type: "string" } }, ["key", "value"]);
  return {
    labels: listOf(pair(), "Labels for the namespace and all below it."),
    annotations: listOf(pair(), "Annotations for the namespace and all below it."),
  };
};

const scopeExpression = fields(
  {
    scopeName: text("A scope, such as PriorityClass."),
    operator: text("In, NotIn, Exists or DoesNotExist."),
    values: listOf({ type: "string" }, "For In and NotIn."),
  },
  ["scopeName", "operator"],
);

const condition = fields(
  {
    type: text("ActivitiesHalted or BadConfiguration."),
    status: { type: "string", enum: ["True", "False", "Unknown"] },
    reason: { type: "string" },
    message: { type: "string" },
    lastTransitionTime: { type: "string", format: "date-time" },
    observedGeneration: { type: "integer", format: "int64" },
  },
  ["type", "status", "reason", "message", "lastTransitionTime"],
);

export const QUOTA_CRD = crd(HRQ.kind, {
  shortNames: ["hrq"],
  description: "Limits what a namespace and all below it may use together.",
  columns: [
    { name: "Request", type: "string", jsonPath: ".status.requestsSummary" },
    { name: "Limit", type: "string", jsonPath: ".status.limitsSummary" },
  ],
  spec: {
    hard: quantities("The limit for each resource."),
    scopes: listOf({ type: "string" }, "Counts only the pods that are in all of these scopes."),
    scopeSelector: fields({
      matchExpressions: listOf(scopeExpression, "Counts only the pods that match all of these."),
    }),
  },
  status: {
    hard: quantities("The limits that are in force."),
    used: quantities("What the namespace and all below it use."),
    requestsSummary: text("Usage and limit of each resource not named limits.*."),
    limitsSummary: text("Usage and limit of each resource named limits.*."),
  },
});

const CONFIGURATION_CRD = crd(CONFIGURATION.kind, {
  description: "A namespace's place in its tree.",
  metadata: { name: { type: "string", enum: [CONFIGURATION_NAME] } },
  spec: {
    parent: text("The parent namespace. Without one, this is a root."),
    allowCascadingDeletion: {
      type: "boolean",
      description: "Lets a deletion here or below take subnamespaces with it.",
    },
    ...managed(),
  },
  status: {
    children: listOf({ type: "string" }, "The direct children, sorted."),
    conditions: listOf(condition, "What is wrong, if anything is."),
  },
});

export const ANCHOR_CRD = crd(ANCHOR.kind, {
  shortNames: ["subns"],
  description: "Makes a child namespace of this name, and deletes it when it is deleted.",
  spec: managed(),
  status: { status: text("Missing, Ok, Conflict or Forbidden.") },
});

export const CRDS = [QUOTA_CRD, CONFIGURATION_CRD, ANCHOR_CRD];

const READ = ["get", "list", "watch"];
const WRITE = ["create", "update", "patch", "delete", "deletecollection"];

/** Kubernetes adds these to its built-in roles. As with a ResourceQuota, none may write a quota. */
export const ROLES = [
  role("view", READ, [
    "hierarchicalresourcequotas",
    "hierarchyconfigurations",
    "subnamespaceanchors",
  ]),
  role("admin", WRITE, ["hierarchyconfigurations", "subnamespaceanchors"]),
];

interface Shape {
  readonly description: string;
  readonly shortNames?: string[];
  readonly columns?: object[];
  readonly metadata?: object;
  readonly spec: object;
  readonly status: object;
}

function crd(kind: string, shape: Shape): KubeObject {
  const { description, shortNames, columns, metadata, spec, status } = shape;
  const singular = kind.toLowerCase();
  const plural = `${singular}s`;
  const properties = {
    apiVersion: { type: "string" },
    kind: { type: "string" },
    metadata: metadata ? fields(metadata) : { type: "object" },
    spec: fields(spec),
    status: fields(status),
  };
  const version = {
    name: HNC_VERSION,
    served: true,
    storage: true,
    ...(columns && { additionalPrinterColumns: columns }),
    schema: { openAPIV3Schema: { type: "object", description, properties } },
  };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${HNC_GROUP}` },
    spec: {
      group: HNC_GROUP,
      scope: "Namespaced",
      names: { kind, listKind: `${kind}List`, singular, plural, ...(shortNames && { shortNames }) },
      versions: [version],
    },
  };
}

function role(builtIn: string, verbs: string[], resources: string[]): KubeObject {
  return {
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "ClusterRole",
    metadata: {
      name: `paddock-quota-${builtIn}`,
      labels: { [`rbac.authorization.k8s.io/aggregate-to-${builtIn}`]: "true" },
    },
    rules: [{ apiGroups: [HNC_GROUP], resources, verbs }],
  };
}
