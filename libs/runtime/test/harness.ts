import { LeasingServiceDefinition } from "@paddock/api/leasing";
import { cleanUp, freePortBase } from "@paddock/testing";
import {
  type CompatServiceDefinition,
  createChannel,
  createClientFactory,
  type ServiceImplementation,
} from "nice-grpc";
import { errorDetailsClientMiddleware, RichClientError } from "nice-grpc-error-details";
import { HealthDefinition } from "nice-grpc-server-health";
import { z, type ZodType } from "zod";
import {
  type Call,
  type Runtime,
  type Service,
  type StartOptions,
  startServices,
} from "../src/index.ts";

type Message = Record<string, unknown>;

// JSON on the wire lets each test send whatever shape it needs.
const json = {
  encode: (message: Message) => ({ finish: () => Buffer.from(JSON.stringify(message)) }),
  decode: (bytes: Uint8Array) => JSON.parse(Buffer.from(bytes).toString()) as Message,
  fromPartial: (message: unknown) => message as Message,
};

const { options } = LeasingServiceDefinition.methods.acquireLease;
const rpc = { requestType: json, responseType: json, requestStream: false, options } as const;

export const Echo = {
  name: "Echo",
  fullName: "test.Echo",
  methods: {
    ask: { ...rpc, name: "Ask", responseStream: false },
    follow: { ...rpc, name: "Follow", responseStream: true },
  },
} as const;

type Handlers = ServiceImplementation<typeof Echo, Call>;

export const echoHandlers: Handlers = {
  ask: async (request) => request,
  async *follow(request) {
    yield request;
  },
};

export function service(name: string, wire: (runtime: Runtime) => unknown = () => {}): Service {
  return {
    name,
    settings: {},
    async start(runtime) {
      await wire(runtime);
    },
  };
}

export function echo(handlers: Partial<Handlers> = {}, schema: ZodType = z.unknown()): Service {
  return service("echo", (runtime) =>
    runtime.serve(Echo, { ...echoHandlers, ...handlers }, { ask: schema, follow: schema }),
  );
}

/** Starts a process that stops with the test, and connects to it. */
export async function start(services: Service[], given: Partial<StartOptions> = {}) {
  const logs: Message[] = [];
  const running = await startServices(services, {
    env: {},
    logDestination: { write: (line) => logs.push(JSON.parse(line) as Message) },
    ...given,
    flags: { portBase: `${await freePortBase()}`, ...given.flags },
  });
  const channel = createChannel(running.addresses.grpc, undefined, { "grpc.enable_http_proxy": 0 });
  cleanUp(async () => {
    channel.close();
    await running.stop();
  });
  const clients = createClientFactory().use(errorDetailsClientMiddleware);
  return {
    ...running,
    logs,
    channel,
    clientOf: <Definition extends CompatServiceDefinition>(definition: Definition) =>
      clients.create(definition, channel),
    client: clients.create(Echo, channel),
    health: clients.create(HealthDefinition, channel),
    admin: (path: string, init?: RequestInit) => get(running.addresses.admin + path, init),
  };
}

export async function get(url: string, init?: RequestInit) {
  const response = await fetch(url, init);
  return { status: response.status, body: await response.text() };
}

export async function all<T>(items: AsyncIterable<T>): Promise<T[]> {
  const collected: T[] = [];
  for await (const item of items) collected.push(item);
  return collected;
}

export async function failure(call: Promise<unknown>): Promise<RichClientError> {
  const outcome = await call.catch((error: unknown) => error);
  if (outcome instanceof RichClientError) return outcome;
  throw new Error(`expected a status with details, got ${String(outcome)}`);
}

export function gate(): { opened: Promise<void>; open: () => void } {
  let open = (): void => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { opened, open };
}
