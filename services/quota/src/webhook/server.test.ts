import { once } from "node:events";
import { createServer } from "node:http";
import { propagation, trace } from "@opentelemetry/api";
import { ResourceError } from "@paddock/resources";
import { LARGEST_BODY_BYTES } from "@paddock/runtime/limits";
import { cleanUp } from "@paddock/testing";
import { beforeAll, beforeEach, expect, test, vi } from "vitest";
import { ALLOW, deny } from "./admission.ts";
import { webhookListener } from "./server.ts";

const handle = vi.fn();
const log = { error: vi.fn() };
const identify = async () => ({ require() {} });
let url: string;

beforeAll(async () => {
  const runtime = { log, tracer: trace.getTracer("test"), propagator: propagation, identify };
  const server = createServer(
    webhookListener(runtime, [{ path: "/pods", resource: "pods", handle }]),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanUp(() => server.close().closeAllConnections());
  url = `http://127.0.0.1:${server.address().port}`;
});

beforeEach(() => void handle.mockReset().mockReturnValue(ALLOW));

function review(request = {}, apiVersion = "admission.k8s.io/v1"): string {
  const valid = {
    uid: "u-1",
    operation: "CREATE",
    resource: { resource: "pods" },
    namespace: "team",
    userInfo: { username: "dev" },
    object: { metadata: { name: "web-x7k2p" } },
    oldObject: null,
  };
  return JSON.stringify({ apiVersion, kind: "AdmissionReview", request: { ...valid, ...request } });
}

async function post(body, { path = "/pods?timeout=10s", ...init } = {}) {
  const headers = { "content-type": "application/json" };
  const reply = await fetch(url + path, { method: "POST", headers, body, ...init });
  return { http: reply.status, ...(await reply.json()) };
}

test.each(["admission.k8s.io/v1", "admission.k8s.io/v1beta1"])(
  "answers in %s",
  async (apiVersion) => {
    const response = { uid: "u-1", allowed: true };
    expect(await post(review({}, apiVersion))).toEqual({
      http: 200,
      apiVersion,
      kind: "AdmissionReview",
      response,
    });
    expect(handle.mock.calls[0][0]).toMatchObject({
      name: "web-x7k2p",
      namespace: "team",
      dryRun: false,
    });
  },
);

test("gives a denial as a Status with no details", async () => {
  handle.mockReturnValue(deny(403, "too many"));
  const { response } = await post(review());
  expect(response.status).toEqual({
    status: "Failure",
    code: 403,
    reason: "Forbidden",
    message: "too many",
  });
});

test.each([
  ["an empty body", "", 400, "not JSON"],
  ["a cut-off body", review().slice(0, 80), 400, "not JSON"],
  ["a list", "[]", 400, "the body must be an object"],
  ["another kind", '{"kind":"Pod"}', 400, "kind must be"],
  ["another version", review({}, "admission.k8s.io/v2"), 400, "apiVersion must be"],
  ["no uid", review({ uid: undefined }), 400, "request.uid is required"],
  ["an unknown operation", review({ operation: "PATCH" }), 200, "request.operation"],
  ["a create with no object", review({ object: null }), 200, "request.object must be"],
  ["an update with no old object", review({ operation: "UPDATE" }), 200, "request.oldObject"],
  [
    "a label that is a number",
    review({ object: { metadata: { labels: { a: 1 } } } }),
    200,
    "labels",
  ],
  ["groups that are no list", review({ userInfo: { groups: "system:masters" } }), 200, "groups"],
  ["a dry run that is text", review({ dryRun: "true" }), 200, "request.dryRun"],
  ["another resource", review({ resource: { resource: "secrets" } }), 200, "only pods"],
  ["too many bytes", review({ name: "x".repeat(LARGEST_BODY_BYTES) }), 413, "the limit is"],
])("refuses %s before any handler sees it", async (_, body, http, text) => {
  const refusal = { allowed: false, status: { message: expect.stringContaining(text) } };
  expect(await post(body)).toMatchObject({ http, response: refusal });
  expect(handle).not.toHaveBeenCalled();
});

test.each([
  [404, review(), { path: "/other" }],
  [405, undefined, { method: "GET" }],
  [415, review(), { headers: { "content-type": "text/plain" } }],
])("refuses a stray request with %i", async (http, body, init) => {
  expect(await post(body, init)).toMatchObject({ http, response: { allowed: false } });
});

test("refuses when a handler throws, and keeps a bug's text for the log", async () => {
  handle.mockRejectedValueOnce(new ResourceError("spec.containers", "must be a list"));
  handle.mockRejectedValueOnce(new TypeError("internal detail"));
  const [bad, broken] = [await post(review()), await post(review())];
  expect(bad.response.status).toMatchObject({
    code: 400,
    message: "spec.containers: must be a list",
  });
  expect(broken.response).toMatchObject({ allowed: false, status: { code: 503 } });
  expect(broken.response.status.message).not.toContain("internal detail");
  expect(log.error).toHaveBeenCalledOnce();
});

test("tells a handler when the API server stops waiting", async () => {
  const caller = new AbortController();
  const told = new Promise((resolve) => {
    handle.mockImplementation(async (_, { signal }) => {
      caller.abort();
      resolve(await once(signal, "abort"));
      return ALLOW;
    });
  });
  await expect(post(review(), { signal: caller.signal })).rejects.toThrow();
  await told;
});
