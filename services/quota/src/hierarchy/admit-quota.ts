import { isKubeError, type KubeClient } from "@paddock/kube";
import { sameJson } from "@paddock/kube/json";
import { type Denial, forbidden, invalid } from "../domain/hierarchy/denial.ts";
import { HNC_GROUP, RESOURCE_QUOTA, SINGLETON_NAME } from "../domain/hierarchy/names.ts";
import type { Hrq, QuotaSpec } from "../domain/hierarchy/objects.ts";
import {
  countedKinds,
  idleNameWarnings,
  loosens,
  quantityProblems,
  shadowWarnings,
} from "../domain/hierarchy/quota-checks.ts";
import { scopingProblems } from "../domain/scopes.ts";
import {
  type AdmissionHandler,
  type AdmissionRequest,
  ALLOW,
  verdictOf,
} from "../webhook/admission.ts";
import type { Reviewing } from "./reviewing.ts";

export function admitQuota(reviewing: Reviewing): AdmissionHandler<Hrq> {
  const { cluster, view } = reviewing;
  return async (request, { signal }) => {
    const { namespace, object, oldObject } = request;
    const spec = object?.spec ?? {};
    const changed = object && !(oldObject && sameJson(spec, oldObject.spec ?? {}));
    const denial =
      (changed ? await checkSpec(cluster, namespace, spec, signal) : undefined) ??
      (oldObject && loosens(oldObject, object)
        ? await checkAuthority(reviewing, request, signal)
        : undefined);
    if (denial) return verdictOf(denial);
    if (!changed) return ALLOW;
    const ancestors = view.forest.ancestry(namespace).path.slice(1);
    const warnings = [
      ...shadowWarnings(
        spec,
        ancestors.flatMap((name) => view.quotasIn(name)),
      ),
      ...idleNameWarnings(spec, await servedKinds(cluster, countedKinds(spec), signal)),
    ];
    return { allowed: true, warnings };
  };
}

async function checkSpec(
  cluster: KubeClient,
  namespace: string,
  spec: QuotaSpec,
  signal: AbortSignal,
): Promise<Denial | undefined> {
  let problems = quantityProblems(spec.hard);
  if (problems.length === 0) problems = await dryRunProblems(cluster, namespace, spec, signal);
  if (problems.length === 0) problems = scopingProblems(spec);
  return problems.length > 0 ? invalid(".spec.hard", problems) : undefined;
}

/** The API server knows best what a ResourceQuota may hold, and ours must fit in one. */
async function dryRunProblems(
  cluster: KubeClient,
  namespace: string,
  spec: QuotaSpec,
  signal: AbortSignal,
): Promise<string[]> {
  const metadata = { namespace, name: `check.${SINGLETON_NAME}` };
  try {
    const body = { ...RESOURCE_QUOTA, metadata, spec };
    await cluster.create({ ...RESOURCE_QUOTA, namespace }, body, { signal, dryRun: true });
    return [];
  } catch (error) {
    if (!isKubeError(error) || error.transient) throw error;
    if (error.reason === "BadRequest") return [error.message];
    // Other refusals, such as by a quota on quotas, come after validation has passed.
    const causes = error.reason === "Invalid" ? error.causes : [];
    return causes
      .filter(({ field }) => field.startsWith("spec"))
      .toSorted((a, b) => a.field.localeCompare(b.field))
      .map(({ field, message }) => `${field}: ${message}`);
  }
}

/** HNC's roles let whoever may edit a namespace write its quotas, so RBAC alone is not enough. */
async function checkAuthority(
  { view, access }: Reviewing,
  { namespace, name, user, object }: AdmissionRequest<Hrq>,
  signal: AbortSignal,
): Promise<Denial | undefined> {
  const verb = object ? "update" : "delete";
  const resource = "hierarchicalresourcequotas";
  const parent = view.forest.ancestry(namespace).path[1];
  const actions = [
    { verb, group: "", resource: "resourcequotas", namespace },
    { verb, group: HNC_GROUP, resource, namespace: parent ?? "" },
  ];
  if (await access.mayAny(user, actions, signal)) return undefined;
  const above = parent ? `in its parent "${parent}"` : "in every namespace";
  const why = `to loosen or delete it, ${user.username} must be allowed to ${verb} resourcequotas in "${namespace}", or ${resource} ${above}`;
  return forbidden({ resource: `${resource}.${HNC_GROUP}`, name }, why);
}

async function servedKinds(
  { discovery }: KubeClient,
  wanted: readonly string[],
  signal: AbortSignal,
): Promise<Set<string>> {
  const known = () =>
    new Set(
      discovery.resources
        .filter(({ namespaced }) => namespaced)
        .map(({ plural, group }) => (group ? `${plural}.${group}` : plural)),
    );
  const served = known();
  if (wanted.every((kind) => served.has(kind))) return served;
  await discovery.refresh(signal);
  return known();
}
