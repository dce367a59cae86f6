import { configurationChange } from "../domain/hierarchy/configuration.ts";
import { CONFIGURATION, CONFIGURATION_NAME } from "../domain/hierarchy/names.ts";
import { Reconciler, type Workshop } from "./reconciler.ts";

/** A parent that gains a thousand children is written a few times, and not a thousand. */
const GATHER_MS = 200;

/** Keeps each configuration's children and conditions, and a subnamespace's parent. */
export function reconcileConfigurations(shop: Workshop): Promise<void> {
  const { cluster, view, way, signal } = shop;
  const { forest } = view;
  const reconciler: Reconciler = new Reconciler(shop, {
    what: "a hierarchy configuration",
    concurrency: 4,
    async work(namespace) {
      const changeNow = () => configurationChange(forest, namespace, cluster.clock.now());
      if (!changeNow()) return;
      await way.give(signal);
      const change = changeNow();
      if (!change) return;
      const { finalizers, spec, children, conditions } = change;
      const ref = { ...CONFIGURATION, namespace, name: CONFIGURATION_NAME };
      const resourceVersion = forest.configuration(namespace)?.metadata.resourceVersion;
      const body = {
        ...CONFIGURATION,
        metadata: { namespace, name: CONFIGURATION_NAME, resourceVersion, finalizers },
        spec: { ...spec, labels: orNull(spec.labels), annotations: orNull(spec.annotations) },
        status: { children: orNull(children), conditions: orNull(conditions) },
      };
      await reconciler.write(namespace, (options) =>
        resourceVersion ? cluster.patch(ref, body, options) : cluster.create(ref, body, options),
      );
    },
  });
  view.during(signal, "affected", (name) => reconciler.add(name, GATHER_MS));
  view.during(signal, "configuration", (name) => reconciler.seen(name, GATHER_MS));
  for (const name of forest.names()) reconciler.add(name);
  return reconciler.run();
}

/** A patch removes a null field, and a create drops it. */
function orNull<T>(list: readonly T[] | undefined): readonly T[] | null {
  return list?.length ? list : null;
}
