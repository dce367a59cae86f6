import { freePortBase, tempDir } from "@paddock/testing";
import { testClient, testServer } from "./server.ts";

/** The real graph server, on a cluster. `more` has other services, or flags. */
export async function graphServer(
  { kubeconfigPath }: { kubeconfigPath: string },
  ...more: string[]
) {
  const port = await freePortBase();
  const flags = [
    "--port-base",
    String(port),
    "--data-dir",
    tempDir(),
    "--kubeconfig",
    kubeconfigPath,
  ];
  const paddock = testClient(port);
  const server = await testServer(["serve", "graph", ...more, ...flags], (call) =>
    paddock.graph.listSets({}, call),
  );
  return {
    address: `127.0.0.1:${port}`,
    graph: paddock.graph,
    leasing: paddock.leasing,
    ...server,
  };
}
