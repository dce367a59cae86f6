import { freePortBase, tempDir } from "@paddock/testing";
import { testClient, testServer } from "./server.ts";

/** The real maintenance server, on a cluster. It has started once it has read the nodes. */
export async function maintenanceServer(
  { kubeconfigPath }: { kubeconfigPath: string },
  ...more: string[]
) {
  const port = await freePortBase();
  const store = more.includes("--database-url") ? [] : ["--data-dir", tempDir()];
  const flags = ["--port-base", `${port}`, ...store, "--kubeconfig", kubeconfigPath];
  const { maintenance } = testClient(port);
  const server = await testServer(["serve", "maintenance", ...flags, ...more], (call) =>
    maintenance.getFleet({}, call),
  );
  return { address: `127.0.0.1:${port}`, port, maintenance, ...server };
}
