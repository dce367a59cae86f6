import type { KubeClient } from "@paddock/kube";
import { backoffMs, messageOf, type Runtime, sleep } from "@paddock/runtime";
import { Scope } from "@paddock/runtime/scope";
import type { Term } from "@paddock/store";
import { type Rules, rulesOf } from "../domain/hierarchy/rules.ts";
import { reconcileAnchors } from "../reconcilers/anchors.ts";
import { reconcileConfigurations } from "../reconcilers/configurations.ts";
import { FreeParents } from "../reconcilers/free-parents.ts";
import { reconcileMarks } from "../reconcilers/marks.ts";
import { reconcileQuotaStatus } from "../reconcilers/quota-status.ts";
import type { Workshop } from "../reconcilers/reconciler.ts";
import { RightOfWay } from "../reconcilers/right-of-way.ts";
import { Singletons } from "../reconcilers/singletons.ts";
import type { QuotaSettings } from "../settings.ts";
import type { QuotaStore } from "../store/quota-store.ts";
import type { AdmissionHandler, AnyHandler } from "../webhook/admission.ts";
import { PATHS } from "../webhook/configurations.ts";
import { serveWebhooks } from "../webhook/serve.ts";
import type { Route } from "../webhook/server.ts";
import { Access } from "./access.ts";
import { admitAnchor } from "./admit-anchor.ts";
import { admitConfiguration } from "./admit-configuration.ts";
import { admitNamespace, labelNamespace } from "./admit-namespace.ts";
import { admitQuota } from "./admit-quota.ts";
import { checkForHnc } from "./hnc.ts";
import { installCrds } from "./install.ts";
import { mirrorHierarchy } from "./mirror.ts";
import { guarded, type Reviewing } from "./reviewing.ts";
import { ClusterView } from "./view.ts";

export interface HierarchyParts {
  readonly cluster: KubeClient;
  readonly store: QuotaStore;
  readonly rules: Rules;
  /** Gets each pod's CREATE, and each UPDATE of `pods/resize`. */
  readonly admitPod: AnyHandler;
  /** Gets the API server's updates of a singleton's status. */
  readonly admitStatus: AnyHandler;
}

/** Starts the webhooks on every replica, and the mirror and the reconcilers on the leader. */
export async function startHierarchy(
  runtime: Runtime,
  settings: QuotaSettings,
  parts: HierarchyParts,
): Promise<void> {
  const { cluster, store, rules } = parts;
  const { log } = runtime;
  const view = new ClusterView(cluster, rules, log);
  const access = new Access(cluster);
  const routes = routesOf({ cluster, view, store, access }, parts);
  await serveWebhooks(runtime, settings, { cluster, view, access, routes });

  let obstacle: string | undefined;
  runtime.readyWhen(() => obstacle ?? (view.synced ? undefined : view.problem));
  runtime.run("hierarchy", async (stop) => {
    for (let failures = 1; !stop.aborted; failures++) {
      try {
        await checkForHnc(cluster, rules, log, stop);
        if (settings.quotaInstallCrds) await installCrds(cluster, rules, stop);
        break;
      } catch (error) {
        const problem = `cannot start on the hierarchy: ${messageOf(error)}`;
        if (problem !== obstacle && !stop.aborted) log.warn(problem);
        obstacle = problem;
        await sleep(cluster.clock, backoffMs(failures, 100, 5000), stop);
      }
    }
    obstacle = undefined;
    await view.run(stop);
  });

  const way = new RightOfWay(cluster.clock);
  const lead = (name: string, loop: (shop: Workshop, term: Term) => Promise<unknown>): void =>
    store.lead(name, async ({ term, signal: ended }) => {
      await view.untilSynced(ended);
      // It also aborts when the loop fails, so that its listeners go before it restarts.
      const scope = new Scope(ended);
      const { signal } = scope;
      try {
        if (!signal.aborted)
          await loop({ cluster, view, store, way, log, signal }, { term, signal });
      } finally {
        scope.abort();
      }
    });
  lead("mirror", mirrorHierarchy);
  lead("marks", reconcileMarks);
  lead("singletons", (shop) => {
    const singletons = new Singletons(shop, settings.quotaPodSingletons === "true");
    const freeParents = new FreeParents(shop);
    const status = reconcileQuotaStatus(shop, singletons, freeParents);
    return Promise.all([singletons.run(), freeParents.run(), status]);
  });
  if (rules.besideHnc) return;
  lead("configurations", reconcileConfigurations);
  lead("anchors", reconcileAnchors);
}

function routesOf(reviewing: Reviewing, { admitPod, admitStatus }: HierarchyParts): Route[] {
  const route = <T>(
    path: string,
    resource: string,
    make: (it: Reviewing) => AdmissionHandler<T>,
  ) => ({
    path,
    resource,
    handle: guarded(reviewing, make(reviewing)),
  });
  return [
    { path: PATHS.pods, resource: "pods", handle: admitPod },
    { path: PATHS.status, resource: "resourcequotas", handle: admitStatus },
    route(PATHS.quotas, "hierarchicalresourcequotas", admitQuota),
    route(PATHS.configurations, "hierarchyconfigurations", admitConfiguration),
    route(PATHS.anchors, "subnamespaceanchors", admitAnchor),
    route(PATHS.namespaces, "namespaces", admitNamespace),
    route(PATHS.namespaceLabels, "namespaces", labelNamespace),
  ];
}

export function rulesFrom(settings: QuotaSettings): Rules {
  return rulesOf({
    besideHnc: settings.quotaBesideHnc,
    parentLabel: settings.quotaParentLabel,
    excluded: [settings.quotaNamespace, ...settings.quotaExcludedNamespaces],
    managedLabels: settings.quotaManagedLabels,
    managedAnnotations: settings.quotaManagedAnnotations,
  });
}
