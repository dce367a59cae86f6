import { isIP } from "node:net";
import { builder, file, refuse, type Setting, setting, type Settings } from "./setting.ts";

/** Each with the service that opens it, unless every process does. */
export const LISTENERS: Readonly<Record<string, string | undefined>> = {
  grpc: undefined,
  boskos: "leasing",
  admin: undefined,
  console: "console",
  status: "maintenance",
  webhook: "quota",
};

const NAMES = Object.keys(LISTENERS);

/** Where a process listens, and who may call it. */
export interface AccessSettings {
  readonly listen: string;
  readonly tlsCertFile?: string;
  readonly tlsKeyFile?: string;
  readonly tlsClientCaFile?: string;
  readonly authKubernetes: boolean;
  readonly authAudiences: readonly string[];
  readonly authTokenFile?: string;
  readonly insecure: readonly string[];
  readonly plaintext: readonly string[];
}

const address = builder("ADDRESS", (text) => {
  if (text === "localhost") return "127.0.0.1";
  const bare = text.replace(/^\[(.*)\]$/, "$1");
  if (isIP(bare) !== 0) return bare;
  return refuse(
    `${JSON.stringify(text)} is not an IP address, such as 0.0.0.0 or ::. Ports come from --port-base`,
  );
});

function listeners(help: string): Setting<readonly string[]> {
  const list = setting.list(help, "NAMES");
  const known = (name: string): string =>
    NAMES.includes(name)
      ? name
      : refuse(`${JSON.stringify(name)} is not a listener: choose from ${NAMES.join(", ")}`);
  return { ...list, parse: (text) => list.parse(text).map(known) };
}

export const accessSettings: Settings<AccessSettings> = {
  listen: address("the IP address to listen on", { default: "127.0.0.1" }),
  tlsCertFile: file("serve TLS with this certificate chain, reloaded on change"),
  tlsKeyFile: file("the private key of --tls-cert-file"),
  tlsClientCaFile: file("accept client certificates that these authorities signed"),
  authKubernetes: setting.flag("accept Kubernetes tokens, and take permissions from RBAC"),
  authAudiences: setting.list("accept only Kubernetes tokens meant for one of these", "NAMES"),
  authTokenFile: file("users, their tokens and their roles, reloaded on change"),
  insecure: listeners(`listeners with no authentication and no TLS, of ${NAMES.join(", ")}`),
  plaintext: listeners("listeners that authenticate without TLS"),
};
