import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { HeldLease } from "@paddock/client";
import { messageOf, OperatorError } from "@paddock/runtime/errors";

/** Linux starts no program with a longer `NAME=value`, counting the NUL that ends it. */
const LONGEST_VARIABLE_BYTES = 128 * 1024;

export interface LeaseEnvironment {
  readonly env: NodeJS.ProcessEnv;
  /** The variables that were too long. Each is in a private file, which `<NAME>_FILE` names. */
  readonly inFiles: readonly string[];
  removeFiles(): void;
}

/** The environment of a command that runs under a lease. */
export function leaseEnvironment(
  {
    id,
    fencingToken,
    resources,
    toleration,
  }: Pick<HeldLease, "id" | "fencingToken" | "resources" | "toleration">,
  inherited: NodeJS.ProcessEnv,
): LeaseEnvironment {
  const variables = {
    PADDOCK_LEASE_ID: id,
    PADDOCK_FENCING_TOKEN: String(fencingToken),
    PADDOCK_RESOURCE: resources[0]?.name ?? "",
    PADDOCK_RESOURCES: resources.map(({ name }) => name).join(","),
    PADDOCK_USER_DATA: JSON.stringify(resources[0]?.userData ?? {}),
    PADDOCK_TOLERATIONS: JSON.stringify(toleration ? [toleration] : []),
    PADDOCK_RESOURCES_JSON: JSON.stringify(
      resources.map(({ name, type, labels, userData }) => ({ name, type, labels, userData })),
    ),
  };
  const env = { ...inherited };
  const inFiles: string[] = [];
  let directory: string | undefined;
  const removeFiles = () => directory && rmSync(directory, { recursive: true, force: true });

  for (const [name, value] of Object.entries(variables)) {
    // Under an outer `lease run`, either could be left over from that lease.
    delete env[name];
    delete env[`${name}_FILE`];
    if (Buffer.byteLength(`${name}=${value}`) < LONGEST_VARIABLE_BYTES) {
      env[name] = value;
      continue;
    }
    try {
      directory ??= mkdtempSync(join(tmpdir(), "paddock-lease-"));
      writeFileSync(join(directory, name), value, { mode: 0o600 });
    } catch (error) {
      removeFiles();
      throw new OperatorError(`cannot write ${name} to a file: ${messageOf(error)}`);
    }
    env[`${name}_FILE`] = join(directory, name);
    inFiles.push(name);
  }
  return { env, inFiles, removeFiles };
}
