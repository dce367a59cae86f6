import { PaddockError } from "./error.ts";

const DEFAULT_SERVER = "127.0.0.1:7400";
const HOST_AND_PORT = /^(?:\[[\da-f:.]+\]|[\w.-]+):(\d{1,5})$/i;

export const SERVICE_NAMES = ["leasing", "maintenance", "capacity", "graph", "quota"] as const;

export type ServiceName = (typeof SERVICE_NAMES)[number];

export const serverVariable = (service: string): string =>
  `PADDOCK_${service.toUpperCase()}_SERVER`;

export const ADDRESS_VARIABLES = ["PADDOCK_SERVER", ...SERVICE_NAMES.map(serverVariable)];

/** The replicas of one service, each as `host:port`. An empty setting counts as unset. */
export function addressesOf(
  service: string,
  server: string | undefined,
  env: Readonly<Record<string, string | undefined>>,
): string[] {
  const ownVariable = serverVariable(service);
  const [source, list] = [
    ["server", server],
    [ownVariable, env[ownVariable]],
    ["PADDOCK_SERVER", env.PADDOCK_SERVER],
  ].find(([, value]) => value) ?? ["server", undefined];

  return (list ?? DEFAULT_SERVER).split(",").map((entry) => {
    const address = entry.trim().replace(/^http:\/\/(.*?)\/?$/, "$1");
    const port = Number(HOST_AND_PORT.exec(address)?.[1]);
    if (port >= 1 && port <= 65_535) return address;
    // Whatever comes before an @ is a credential.
    const shown = JSON.stringify(address.replace(/^.*@/, "…@"));
    throw new PaddockError(
      "INVALID_ARGUMENT",
      "INVALID_ADDRESS",
      `${source}: ${shown} is not an address: write host:port, such as ${DEFAULT_SERVER}`,
    );
  });
}

/** Without the brackets of an IPv6 address. */
export function hostOf(address: string): string {
  return address.slice(0, address.lastIndexOf(":")).replace(/^\[(.*)\]$/, "$1");
}
