import { once } from "node:events";
import { Readable } from "node:stream";
import { LeasingServiceDefinition } from "@paddock/api/leasing";
import { eventually } from "@paddock/testing";
import { createClient, Metadata, Status } from "nice-grpc";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import {
  all,
  Echo,
  echo,
  echoHandlers,
  failure,
  gate,
  service,
  start,
} from "../../test/harness.ts";
import { ApiError, invalidField } from "../errors.ts";
import { list, map, text } from "../schemas.ts";

const throwing = (error) => ({
  ask: () => Promise.reject(error),
  async *follow() {
    yield {};
    throw error;
  },
});

describe.each([
  ["a unary call", (client, request) => client.ask(request)],
  ["a stream", async (client, request) => (await all(client.follow(request)))[0]],
])("%s", (_kind, call) => {
  test("gives the handler the request as it came", async () => {
    const { client } = await start([echo({}, z.object({ name: z.string().trim() }))]);
    expect(await call(client, { name: " a ", more: 1 })).toEqual({ name: " a ", more: 1 });
  });

  test("logs a response that cannot be encoded", async () => {
    const unencodable = {
      ask: async () => ({ count: 1n }),
      async *follow() {
        yield { count: 1n };
      },
    };
    const { client, logs } = await start([echo(unencodable)]);
    expect((await failure(call(client, {}))).code).toBe(Status.INTERNAL);
    expect(logs.at(-1)).toMatchObject({ err: { message: expect.stringContaining("BigInt") } });
  });

  test("sends an ApiError as a status with ErrorInfo, and logs nothing", async () => {
    const error = new ApiError("NOT_FOUND", "NO_LEASE", "no lease é", { id: "7" });
    const { client, logs } = await start([echo(throwing(error))]);
    expect(await failure(call(client, {}))).toMatchObject({
      code: Status.NOT_FOUND,
      details: "no lease é",
      extra: [{ reason: "NO_LEASE", domain: "paddock.dev", metadata: { id: "7" } }],
    });
    expect(logs.filter(({ level }) => level !== "info")).toEqual([]);
  });

  test("logs any other error and keeps its text from the caller", async () => {
    const { client, logs } = await start([echo(throwing(new Error("secret")))]);
    const error = await failure(call(client, {}));
    expect(error).toMatchObject({ code: Status.INTERNAL, extra: [{ reason: "INTERNAL" }] });
    expect(JSON.stringify([error.message, error.extra])).not.toContain("secret");
    expect(logs.at(-1)).toMatchObject({ service: "echo", err: { message: "secret" } });
  });

  test("names every bad field, and no value", async () => {
    const schema = z.object({
      requestId: text(3),
      clauses: list(z.object({ typeName: z.string().min(1) })),
      userData: map(z.string().regex(/^\w+$/, "must be a word"), text(5)).optional(),
      leaseTtl: z.object({}),
    });
    const { client } = await start([echo({}, schema)]);
    const error = await failure(
      call(client, {
        requestId: "secret",
        clauses: [{ typeName: "" }],
        userData: { myKey: "secret", "a b": "" },
      }),
    );
    expect(error.code).toBe(Status.INVALID_ARGUMENT);
    expect(error.details.split("; ")).toEqual([
      "request_id: has 6 characters, and the limit is 3",
      "clauses[0].type_name: is required",
      'user_data["myKey"]: has 6 characters, and the limit is 5',
      'user_data["a b"]: the key must be a word',
      "lease_ttl: is required",
    ]);
    expect(error.extra).toMatchObject([
      { reason: "INVALID_FIELD", metadata: { field: "request_id" } },
      { fieldViolations: [{ field: "request_id" }, {}, {}, {}, { description: "is required" }] },
    ]);
  });
});

test("an error's field becomes a BadRequest", async () => {
  const { client } = await start([echo(throwing(invalidField("page_size", "is too odd")))]);
  expect((await failure(client.ask({}))).extra[1]).toMatchObject({
    fieldViolations: [{ field: "page_size", description: "is too odd" }],
  });
});

test("an error arrives however many and long the bad fields are", async () => {
  const { client } = await start([echo({}, z.record(z.string(), z.string()))]);
  const keys = Array.from({ length: 500 }, (_, index) => `${index}${"😀".repeat(1000)}`);
  const error = await failure(client.ask(Object.fromEntries(keys.map((key) => [key, 1]))));
  expect(error.code).toBe(Status.INVALID_ARGUMENT);
  expect(encodeURI(error.details).length + JSON.stringify(error.extra).length).toBeLessThan(8192);
});

test("an error arrives even if its text is not valid Unicode", async () => {
  const { client } = await start([echo(throwing(new ApiError("ABORTED", "A", "half \ud83d")))]);
  expect((await failure(client.ask({}))).details).toBe("half \uFFFD");
});

test("refuses bytes that it cannot decode, and goes on serving", async () => {
  const { client, channel } = await start([echo()]);
  const { ask } = Echo.methods;
  const requestType = { ...ask.requestType, encode: () => ({ finish: () => Buffer.of(0xff) }) };
  const broken = createClient({ ...Echo, methods: { ask: { ...ask, requestType } } }, channel);
  await expect(broken.ask({})).rejects.toMatchObject({ code: Status.INVALID_ARGUMENT });
  expect(await client.ask({ a: 1 })).toEqual({ a: 1 });
});

test("takes a request well over gRPC's usual 4 MiB, from the local caller", async () => {
  const { client } = await start([echo({ ask: async (_request, { caller }) => ({ caller }) })]);
  const answer = await client.ask({ text: "x".repeat(6 * 1024 * 1024) });
  expect(answer).toEqual({ caller: { name: "local", groups: [] } });
});

test("aborts the signal when the caller leaves, which is no failure", async () => {
  const waiting = gate();
  const { client, logs, admin } = await start([
    echo({
      async *follow(_request, { signal }) {
        yield {};
        waiting.open();
        await once(signal, "abort");
        signal.throwIfAborted();
      },
    }),
  ]);
  const caller = new AbortController();
  const following = all(client.follow({}, { signal: caller.signal }));
  await waiting.opened;
  caller.abort();
  await expect(following).rejects.toThrow("aborted");
  await eventually(async () => expect((await admin("/metrics")).body).toContain('"CANCELLED"} 1'));
  expect(logs.filter(({ level }) => level !== "info")).toEqual([]);
});

test("tells each listener of an abort once, even one that comes late", async () => {
  const [waiting, done] = [gate(), gate()];
  const heard: unknown[] = [];
  const { client } = await start([
    echo({
      async ask(_request, call) {
        heard.push(call.aborted);
        call.onAbort(() => heard.push("first"));
        call.onAbort(() => heard.push("second"));
        waiting.open();
        await once(call.signal, "abort");
        call.onAbort(() => heard.push("late", call.aborted));
        done.open();
        return {};
      },
    }),
  ]);
  const caller = new AbortController();
  const asking = client.ask({}, { signal: caller.signal });
  await waiting.opened;
  caller.abort();
  await expect(asking).rejects.toThrow("aborted");
  await done.opened;
  expect(heard).toEqual([false, "first", "second", "late", true]);
});

test.each([
  ["no request", []],
  ["more than one request", [{}, {}]],
])("refuses a call that brings %s", async (what, requests) => {
  const { channel } = await start([echo()]);
  const ask = { ...Echo.methods.ask, requestStream: true as const };
  const client = createClient({ ...Echo, methods: { ask } }, channel);
  await expect(client.ask(Readable.from(requests))).rejects.toMatchObject({
    code: Status.UNIMPLEMENTED,
    details: `the call brought ${what}`,
  });
});

test("a handler reads metadata and sets its header and trailer", async () => {
  const { client } = await start([
    echo({
      async ask(_request, { metadata, header, trailer, peer }) {
        header.set("early", metadata.get("word") ?? "");
        trailer.set("late-bin", metadata.get("bytes-bin") ?? Buffer.of());
        return { peer };
      },
    }),
  ]);
  const seen: unknown[] = [];
  const answer = await client.ask(
    {},
    {
      metadata: Metadata({ word: "hello", "bytes-bin": Buffer.of(7) }),
      onHeader: (header) => seen.push(header.get("early")),
      onTrailer: (trailer) => seen.push(trailer.get("late-bin")?.[0]),
    },
  );
  expect(answer).toEqual({ peer: expect.stringMatching(/^127\.0\.0\.1:\d+$/) });
  expect(seen).toEqual(["hello", 7]);
});

test("a long stream arrives whole and in order", async () => {
  const numbers = Array.from({ length: 2000 }, (_, number) => ({ number }));
  const { client } = await start([
    echo({
      async *follow() {
        yield* numbers;
      },
    }),
  ]);
  expect(await all(client.follow({}))).toEqual(numbers);
});

test("an endless stream is closed when its caller leaves", async () => {
  const closed = gate();
  const { client, logs } = await start([
    echo({
      async *follow() {
        try {
          for (;;) yield { text: "x".repeat(10_000) };
        } finally {
          closed.open();
        }
      },
    }),
  ]);
  const responses = client.follow({})[Symbol.asyncIterator]();
  await responses.next();
  await responses.return?.();
  await closed.opened;
  expect(await client.ask({})).toEqual({});
  expect(logs.filter(({ level }) => level !== "info")).toEqual([]);
});

test("refuses to serve an RPC that declares no permission", async () => {
  const definition = { ...Echo, methods: { ask: { ...Echo.methods.ask, options: {} } } };
  const careless = service("echo", (runtime) =>
    runtime.serve(definition, echoHandlers, { ask: z.unknown() }),
  );
  await expect(start([careless])).rejects.toThrow("test.Echo/Ask declares no paddock.common.v1.");
});

test("refuses to serve an RPC without a handler or a schema", async () => {
  const careless = service("leasing", (runtime) =>
    runtime.serve(LeasingServiceDefinition, {} as never, {} as never),
  );
  await expect(start([careless])).rejects.toThrow("needs a handler and a request schema");
});
