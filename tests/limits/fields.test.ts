import { readFileSync } from "node:fs";
import { Client, compressionAlgorithms, credentials, type ServiceError } from "@grpc/grpc-js";
import { LARGEST_REQUEST_BYTES, MOST_VALUES } from "@paddock/runtime/limits";
import { absentCluster, cleanUp } from "@paddock/testing";
import { afterEach, beforeAll, describe, expect, test } from "vitest";
import { serveCapped, SERVICES } from "./capped.ts";
import { type Field, rpcsOf } from "./fields.ts";

const PAGE = readFileSync(new URL("../../docs/reference/limits.md", import.meta.url), "utf8");
/** Those of a label's value, a subdomain and a label's key. */
const KUBERNETES = [63, 253, 317];
/** The first that is refused tells the limit. */
const FAR_PAST = { text: [50_000, 4_000_000, 20_000_000], count: [50_000, 500_000] };

let server, client;

beforeAll(async () => {
  server = await serveCapped(["--kubeconfig", await absentCluster()]);
  client = dial();
});
afterEach(() => server.answers("/healthz"));

function dial(options = {}) {
  const dialled = new Client(server.address, credentials.createInsecure(), options);
  cleanUp(() => dialled.close());
  return dialled;
}

/** The error's message, or "" for a first reply. Any method can be called as if it streamed. */
function send(route: string, bytes: Uint8Array, through = client): Promise<string> {
  const asIs = (message) => message;
  const call = through.makeServerStreamRequest(route, asIs, asIs, Buffer.from(bytes));
  return new Promise<string>((resolve) => {
    call.on("error", (error: ServiceError) => resolve(error.message));
    call.on("data", () => resolve("")).on("end", () => resolve(""));
  }).finally(() => call.cancel());
}

async function limitOf(route: string, field: Field): Promise<number> {
  let answer = "";
  for (const size of FAR_PAST[field.kind]) {
    answer = await send(route, field.fill(size));
    const [, path, came, most] =
      /: (\S+): has (\d+) \w+, and the limit is (\d+)/.exec(answer) ?? [];
    if (path === field.path && Number(came) === size) return Number(most);
  }
  throw new Error(`${field.path} has no limit: ${answer}`);
}

function isStated(most: number): boolean {
  const forms = [most.toLocaleString("en-US"), `${most / 2 ** 10} KiB`, `${most / 2 ** 20} MiB`];
  return KUBERNETES.includes(most) || forms.some((form) => PAGE.includes(`| ${form} |`));
}

describe.each(SERVICES)("%s", (service) => {
  const rpcs = rpcsOf(service).filter(({ fields }) => fields.length > 0);

  test.each(rpcs)(
    "each field of $name has a stated limit, and no lower one",
    async ({ route, fields }) => {
      for (const field of fields) {
        const most = await limitOf(route, field);
        expect(isStated(most), `${field.path}: ${most} is on the page`).toBe(true);
        expect(await send(route, field.fill(most + 1)), field.path).toMatch(
          new RegExp(`INVALID_ARGUMENT: .*has ${most + 1} \\w+, and the limit is ${most}\\b`),
        );
        expect(await send(route, field.fill(most)), field.path).not.toMatch(
          new RegExp(`the limit is ${most}\\b|INTERNAL`),
        );
      }
    },
  );
});

describe("a whole request", () => {
  const { route, fields } = rpcsOf("leasing").find(({ name }) => name === "ImportFleet")!;
  const field = (path: string) => fields.find((each) => each.path === path)!;

  test("of the most bytes, all in empty messages, is never decoded", async () => {
    const count = LARGEST_REQUEST_BYTES / 2;
    expect(await send(route, field("resources").fill(count))).toContain(`has ${count} items`);
  });

  test("of one byte more is refused as it starts", async () => {
    expect(await send(route, Buffer.alloc(LARGEST_REQUEST_BYTES + 1))).toBe(
      `3 INVALID_ARGUMENT: the request has 67108865 bytes, and the limit is ${LARGEST_REQUEST_BYTES}`,
    );
  });

  test("that unpacks to more is refused", async () => {
    const packing = dial({ "grpc.default_compression_algorithm": compressionAlgorithms.gzip });
    expect(await send(route, Buffer.alloc(LARGEST_REQUEST_BYTES + 1), packing)).toMatch(
      new RegExp(`RESOURCE_EXHAUSTED: .*${LARGEST_REQUEST_BYTES}`),
    );
  });

  test("with too many values is refused, though each list is within its limit", async () => {
    const plain = field("resources[0].last_edit.caller.groups").fill(1000);
    const wide = Buffer.alloc(plain.length * (MOST_VALUES / 1000), plain);
    expect(await send(route, wide)).toContain(
      `the request has more than the limit of ${MOST_VALUES} values`,
    );
  });
});
