import { configMap, hours, manifests, replayable, type Scene, unready, until } from "./scene.ts";

const SECRET = {
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name: "app" },
  stringData: { a: "b" },
};

export async function fillGraph(scene: Scene): Promise<void> {
  const { graph } = scene.paddock;
  const reaches = async (submitted, state: string): Promise<string> => {
    const { id } = (await submitted).run;
    await until(() => graph.getRun({ id }), { run: { state: `RUN_STATE_${state}` } });
    return id;
  };
  const apply = (name: string, objects: object[], options = {}) =>
    graph.applySet({ name, namespace: "default", manifests: manifests(...objects), options });

  const app = (size: string) => [configMap("app", { size }), configMap("app-extra", {}), SECRET];
  await reaches(apply("app", [...app("1"), configMap("app-old", {})]), "SUCCEEDED");
  const options = {
    concurrency: 2,
    forceConflicts: true,
    owners: ["user:erin"],
    readers: ["group:audit"],
  };
  await reaches(apply("app", app("2"), options), "SUCCEEDED");

  await reaches(apply("gone", [configMap("gone", {})]), "SUCCEEDED");
  await reaches(graph.deleteSet({ name: "gone" }), "SUCCEEDED");

  const vertex = (id: string, action: string, dependencies: string[] = []) => ({
    id,
    action: `ACTION_${action}`,
    json: JSON.stringify(configMap(id, {})),
    dependencies,
  });
  const vertices = [vertex("made", "CREATE"), vertex("bad_name", "CREATE", ["made"])];
  vertices.push(vertex("skipped", "DELETE", ["bad_name"]));
  const steps = { name: "steps", namespace: "default", graph: { vertices } };
  await reaches(graph.executeGraph(steps), "FAILED");

  const id = await reaches(apply("dropped", [unready("dropped")]), "RUNNING");
  await reaches(graph.cancelRun({ id }), "CANCELLED");

  const gate = [unready("gate"), configMap("beside-gate", {})];
  const running = await reaches(apply("gate", gate, { timeout: hours(2) }), "RUNNING");
  await until(() => graph.listVertices({ runId: running, states: ["VERTEX_STATE_WAITING"] }), {
    vertices: [{}],
  });
  await replayable(scene, "graph", "applySet", {
    name: "gate",
    namespace: "default",
    manifests: manifests(...gate, configMap("behind-gate", { from: "a queued run" })),
  });
}
