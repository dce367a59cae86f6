import type { KubeObject } from "@paddock/kube";
import { HNC_GROUP, HNC_VERSION, LIMITED_LABEL } from "../domain/hierarchy/names.ts";
import type { Rules } from "../domain/hierarchy/rules.ts";
import {
  CHARGES_MORE_THAN_PODS,
  CONFIGURATION_MAY_MOVE,
  CONFIGURATION_NEEDS_REVIEW,
  IS_SINGLETON_CHARGE,
  isNotOwnWrite,
  namespaceNeedsLabels,
  namespaceNeedsReview,
  QUOTA_NEEDS_REVIEW,
} from "./conditions.ts";

const HNC_PATH = "/validate-hnc-x-k8s-io-v1alpha2";

export const PATHS = {
  pods: "/validate-v1-pod",
  status: `${HNC_PATH}-resourcequotasstatus`,
  quotas: `${HNC_PATH}-hrq`,
  configurations: `${HNC_PATH}-hierarchyconfigurations`,
  anchors: `${HNC_PATH}-subnamespaceanchors`,
  namespaces: "/validate-v1-namespace",
  namespaceLabels: "/mutate-namespace",
} as const;

const apiVersion = "admissionregistration.k8s.io/v1";
const name = "paddock-quota";
export const VALIDATING = { apiVersion, kind: "ValidatingWebhookConfiguration", name };
export const MUTATING = { apiVersion, kind: "MutatingWebhookConfiguration", name };

/** Where the API server finds the listener. */
export type Address =
  | { readonly url: string }
  | { readonly service: { readonly namespace: string; readonly name: string } };

export interface Registration {
  readonly rules: Rules;
  readonly address: Address;
  /** As PEM. Without it the API server uses the system's authorities. */
  readonly caBundle: string | undefined;
  /** Who the service is to the API server. */
  readonly username: string;
  /** With nothing to enforce, an outage need not stop anyone. */
  readonly auditOnly: boolean;
}

interface Webhook {
  readonly name: string;
  readonly path: string;
  readonly rules: readonly object[];
  readonly conditions?: Readonly<Record<string, string>>;
  readonly charges?: boolean;
  /** True by default of one that charges the ledger. */
  readonly onlyUnderQuota?: boolean;
  /** Whether a request goes through when the webhook cannot be reached. */
  readonly optional?: boolean;
}

export function webhookConfigurations(registration: Registration): KubeObject[] {
  const { rules, username } = registration;
  const configuration = ({ kind }: typeof VALIDATING, webhooks: Webhook[]): KubeObject => ({
    apiVersion,
    kind,
    metadata: { name },
    webhooks: webhooks.map((webhook) => entryOf(webhook, registration)),
  });
  const foreign = { "not-paddock": isNotOwnWrite(username) };
  const domain = domainOf(rules);
  const whenAlone = <T>(...items: T[]): T[] => (rules.besideHnc ? [] : items);
  const validating: Webhook[] = [
    {
      name: "pods.quota.paddock.dev",
      path: PATHS.pods,
      rules: [core("pods", "CREATE"), core("pods/resize", "UPDATE")],
      charges: true,
    },
    {
      name: `resourcesquotasstatus.${HNC_GROUP}`,
      path: PATHS.status,
      rules: [core("resourcequotas/status", "UPDATE")],
      conditions: {
        "singleton-charge": IS_SINGLETON_CHARGE,
        "not-only-pods": CHARGES_MORE_THAN_PODS,
      },
      charges: true,
    },
    {
      name: `hrq.${HNC_GROUP}`,
      path: PATHS.quotas,
      rules: [hnc("hierarchicalresourcequotas")],
      conditions: { ...foreign, "needs-review": QUOTA_NEEDS_REVIEW },
    },
    {
      name: `hierarchyconfigurations.${domain}`,
      path: PATHS.configurations,
      rules: [hnc("hierarchyconfigurations")],
      conditions: {
        ...foreign,
        "needs-review": CONFIGURATION_NEEDS_REVIEW,
        ...(rules.besideHnc && { "may-move": CONFIGURATION_MAY_MOVE }),
      },
      // HNC judges moves, but knows of neither the parent label nor the quotas that an orphan keeps.
      onlyUnderQuota: rules.besideHnc,
    },
    ...whenAlone({
      name: `subnamespaceanchors.${HNC_GROUP}`,
      path: PATHS.anchors,
      rules: [hnc("subnamespaceanchors")],
      conditions: foreign,
      // An anchor does nothing until the reconciler acts on it, and that makes the same checks.
      optional: true,
    }),
    {
      name: namespaceWebhookName(rules),
      path: PATHS.namespaces,
      // A namespace's labels can also be written through these two subresources.
      rules: [
        core("namespaces", "CREATE", "UPDATE", ...whenAlone("DELETE")),
        core("namespaces/status", "UPDATE"),
        core("namespaces/finalize", "UPDATE"),
      ],
      conditions: { ...foreign, "needs-review": namespaceNeedsReview(rules) },
    },
  ];
  const labelling: Webhook = {
    name: `namespacelabel.${domain}`,
    path: PATHS.namespaceLabels,
    rules: [core("namespaces", "CREATE", "UPDATE")],
    conditions: { ...foreign, "needs-labels": namespaceNeedsLabels(rules) },
    // The validating webhook refuses a new child that this one has missed.
    optional: true,
  };
  return [configuration(VALIDATING, validating), configuration(MUTATING, [labelling])];
}

export function namespaceWebhookName(rules: Rules): string {
  return `namespaces.${domainOf(rules)}`;
}

/** HNC's own webhooks keep their names while it runs, so that a denial shows who gave it. */
function domainOf({ besideHnc }: Rules): string {
  return besideHnc ? "quota.paddock.dev" : HNC_GROUP;
}

export function encodeBundle(caBundle: string | undefined): string | undefined {
  return caBundle && Buffer.from(caBundle).toString("base64");
}

function entryOf(webhook: Webhook, { rules, address, caBundle, auditOnly }: Registration): object {
  const { path, conditions, charges, optional = charges && auditOnly } = webhook;
  const { onlyUnderQuota = charges } = webhook;
  const target =
    "url" in address
      ? { url: address.url.replace(/\/$/, "") + path }
      : { service: { ...address.service, path, port: 443 } };
  const managed = {
    key: "kubernetes.io/metadata.name",
    operator: "NotIn",
    values: [...rules.excluded].toSorted(),
  };
  const limited = { key: LIMITED_LABEL, operator: "Exists" };
  return {
    name: webhook.name,
    clientConfig: { ...target, caBundle: encodeBundle(caBundle) },
    // Left to its default, the scope would make each start rewrite the configuration.
    rules: webhook.rules.map((rule) => ({ ...rule, scope: "*" })),
    namespaceSelector: { matchExpressions: onlyUnderQuota ? [managed, limited] : [managed] },
    matchConditions:
      conditions && Object.entries(conditions).map(([name, expression]) => ({ name, expression })),
    failurePolicy: optional ? "Ignore" : "Fail",
    sideEffects: charges ? "NoneOnDryRun" : "None",
    admissionReviewVersions: ["v1", "v1beta1"],
    timeoutSeconds: 10,
  };
}

function core(resource: string, ...operations: string[]): object {
  return { apiGroups: [""], apiVersions: ["v1"], resources: [resource], operations };
}

function hnc(resource: string): object {
  const operations = ["CREATE", "UPDATE", "DELETE"];
  return { apiGroups: [HNC_GROUP], apiVersions: [HNC_VERSION], resources: [resource], operations };
}
