// Services in the test's own process, and bare gRPC calls to them.
import { openAuthority } from "@paddock/access";
import { type FlagValues, type Service, type StartOptions, startServices } from "@paddock/runtime";
import { PORT_OFFSETS } from "@paddock/runtime/ports";
import {
  type Client,
  type CompatServiceDefinition,
  createChannel,
  createClientFactory,
  Metadata,
  Status,
} from "nice-grpc";
import { ErrorInfo, errorDetailsClientMiddleware, RichClientError } from "nice-grpc-error-details";
import { cleanUp } from "./clean-up.ts";
import { eventually } from "./eventually.ts";
import { tempDir } from "./files.ts";
import { freePortBase } from "./servers.ts";

export interface InProcessOptions extends Partial<Pick<StartOptions, "clock" | "env">> {
  /** Pass an earlier result's `flags` to start it again, on the same ports and store. */
  readonly flags?: FlagValues;
  /** Where the log's lines go. By default, a new list. */
  readonly logs?: string[];
}

/** Runs services until `stop`, or the end of the test. By default they get free ports and a new store. */
export async function startInProcess(
  services: readonly Service[],
  { flags: given = {}, env = {}, clock, logs = [] }: InProcessOptions = {},
) {
  const portBase = Number(given.portBase ?? (await freePortBase()));
  const dataDir = typeof given.dataDir === "string" ? given.dataDir : tempDir();
  const flags: FlagValues = {
    logLevel: "debug",
    ...given,
    ...(given.databaseUrl === undefined && { dataDir }),
    portBase: `${portBase}`,
  };
  const logDestination = { write: (line: string) => void logs.push(line) };
  const running = await startServices(services, {
    flags,
    env,
    clock,
    logDestination,
    openAuthority,
  });
  const stop = () => running.stop();
  cleanUp(stop);
  const { grpc: address, admin } = running.addresses;
  const metrics = async () => (await fetch(`${admin}/metrics`)).text();
  return { address, admin, portBase, dataDir, flags, logs, metrics, stop };
}

/** Waits for `/readyz`, long enough for a machine that is busy with other work. */
export async function untilReady(portBase: number): Promise<void> {
  const isReady = async () => {
    const reply = await fetch(`http://127.0.0.1:${portBase + PORT_OFFSETS.admin}/readyz`);
    const text = await reply.text();
    if (!reply.ok) throw new Error(`not ready: ${text}`);
  };
  await eventually(isReady, { timeoutMs: 90_000 });
}

/** A client with none of the SDK's retries, and a connection of its own. */
export function grpcClient<Definition extends CompatServiceDefinition>(
  definition: Definition,
  address: string,
  token?: string,
): Client<Definition> {
  const options = { "grpc.enable_http_proxy": 0, "grpc.use_local_subchannel_pool": 1 };
  const channel = createChannel(address, undefined, options);
  cleanUp(() => channel.close());
  const metadata = Metadata(token ? { authorization: `Bearer ${token}` } : {});
  return createClientFactory()
    .use(errorDetailsClientMiddleware)
    .create(definition, channel, { "*": { metadata } });
}

export interface Failure {
  /** Such as `NOT_FOUND`. */
  readonly code: string;
  readonly reason: string;
  readonly message: string;
  readonly details: Record<string, string>;
}

export function failureOf(error: unknown): Failure {
  if (!(error instanceof RichClientError)) throw error;
  const info = error.extra.find((extra): extra is ErrorInfo => extra.$type === ErrorInfo.$type);
  const { reason = "", metadata: details = {} } = info ?? {};
  return { code: Status[error.code], reason, message: error.details, details };
}

/** How a call that must fail did so. */
export function refusal(call: Promise<unknown>): Promise<Failure> {
  return call.then((result) => {
    throw new Error(`the call succeeded: ${JSON.stringify(result)}`);
  }, failureOf);
}
