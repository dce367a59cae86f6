import { once } from "node:events";
import { createServer } from "node:net";
import { text } from "node:stream/consumers";
import { connect } from "@paddock/kube";
import { cleanUp, eventually, ManualClock, testCluster } from "@paddock/testing";
import { SMTPServer } from "smtp-server";
import { beforeAll, beforeEach, describe, expect, test } from "vitest";
import { checkOf, notifierOf, triggerOf } from "../config/testing.ts";
import { evaluateChain } from "../domain/checks/chain.ts";
import { leaseRef } from "../domain/checks/time.ts";
import { parseGlobalSection } from "./cloud-provider.ts";
import { createPlugins } from "./index.ts";
import { regionalUrl } from "./kubernikus.ts";
import { httpServer } from "./testing/http-server.ts";

const START_MS = Date.parse("2026-03-05T12:00:00Z");
const HYPERVISORS = { apiVersion: "kvm.cloud.sap/v1", kind: "Hypervisor" };
const { signal } = new AbortController();
const anyObject = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
let kube, clock, plugins;

const create = (object) => kube.create({ ...object, namespace: object.metadata.namespace }, object);

beforeAll(async () => {
  const cluster = await testCluster();
  kube = await connect({ kubeconfig: cluster.kubeconfigPath });
  cleanUp(() => kube.close());
  await create({
    apiVersion: "v1",
    kind: "Node",
    metadata: { name: "a" },
    spec: { providerID: "cloud://a" },
  });
  await create({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: "hypervisors.kvm.cloud.sap" },
    spec: {
      group: "kvm.cloud.sap",
      scope: "Cluster",
      names: { plural: "hypervisors", kind: "Hypervisor" },
      versions: [
        {
          name: "v1",
          served: true,
          storage: true,
          subresources: { status: {} },
          schema: { openAPIV3Schema: anyObject },
        },
      ],
    },
  });
  await eventually(() => kube.list(HYPERVISORS));
});

beforeEach(() => {
  clock = new ManualClock(START_MS);
  plugins = createPlugins({ kube, clock, timeoutMs: 60_000 });
});

const subjectOf = (name) => ({
  node: { name, labels: { zone: 'x"<y>' }, annotations: {}, conditions: [] },
  profile: "p",
  state: "maintenance-required",
  transitionMs: START_MS,
  inMaintenance: false,
});

async function evaluate(checks, node = "a", size = 0) {
  const chain = {
    expression: "",
    checks,
    holds: (passed) => checks.every(({ name }) => passed(name)),
  };
  const facts = await plugins.gather([chain], subjectOf(node), signal);
  return evaluateChain(chain, { ...subjectOf(node), nowMs: clock.now(), fleet: { size }, facts });
}

const judge = async (check, ...rest) => (await evaluate([check], ...rest)).results[0].verdict;
const notify = (type, config, node = "a") =>
  plugins.notify(notifierOf(type, config), subjectOf(node), signal);
const patch = (type, config, node = "a") =>
  plugins.patch(triggerOf(type, config).action, subjectOf(node), signal);
const failure = (reason) => ({
  passed: false,
  error: true,
  reason: expect.stringContaining(reason),
});
const formOf = ({ body }) => Object.fromEntries(new URLSearchParams(body));

describe("prometheusInstant", () => {
  const result = (resultType, samples, more) => ({
    body: { status: "success", data: { resultType, result: samples }, ...more },
  });
  const vector = (values, more) =>
    result(
      "vector",
      values.map((value) => ({ metric: {}, value: [1.5, value] })),
      more,
    );
  const checkAt = (url) =>
    checkOf("prometheusInstant", `{url: "${url}", query: 'sum(up{a="b"})', expr: value > 1}`);

  test("judges the one sample, and keeps the URL's login out of its report", async () => {
    const { url, received } = await httpServer(() => vector(["2.5"], { warnings: ["partial"] }));
    const verdict = await judge(checkAt(`${url.replace("//", "//me:p%40ss@")}/prom/`));
    expect(verdict.passed).toBe(true);
    expect(verdict.info).toEqual({
      url: `${url}/prom`,
      query: 'sum(up{a="b"})',
      expr: "value > 1",
      value: 2.5,
      warns: ["partial"],
    });
    expect(received).toMatchObject([
      { url: "/prom/api/v1/query", headers: { authorization: `Basic ${btoa("me:p@ss")}` } },
    ]);
    expect(formOf(received[0])).toEqual({ query: 'sum(up{a="b"})' });
  });

  test.each([
    ["a low value", vector(["1"]), { passed: false, info: { value: 1 } }],
    ["NaN", vector(["NaN"]), { passed: false, info: { value: "NaN" } }],
    ["infinity", vector(["+Inf"]), { passed: true }],
    ["no sample", vector([]), failure("0 samples")],
    ["two samples", vector(["2", "2"]), failure("2 samples")],
    ["an empty value", vector([""]), failure("not a number")],
    ["a scalar", result("scalar", [1.5, "2"]), failure("not a vector")],
    [
      "a bad query",
      { status: 400, body: { status: "error", errorType: "bad_data", error: "1:4: parse error" } },
      failure("400: 1:4: parse error"),
    ],
    ["a login page", { body: "<html>" }, failure("not a query's result")],
    [
      "a redirect",
      { status: 302, headers: { location: "/login" } },
      failure("redirects are not followed"),
    ],
    ["an endless reply", { body: "x".repeat(2 ** 24) }, failure("the limit of 8388608 bytes")],
    ["too many values", { body: "[0,".repeat(200_000) }, failure("and the limit is")],
    ["a closed connection", "hang up", failure("cannot reach Prometheus at 127.0.0.1")],
  ])("on %s", async (_, answer, want) => {
    expect(await judge(checkAt((await httpServer(() => answer)).url))).toMatchObject(want);
  });

  test("falls back to GET", async () => {
    const { url } = await httpServer(({ url: path }) =>
      path.includes("?query=sum") ? vector(["2"]) : { status: 405 },
    );
    expect((await judge(checkAt(url))).passed).toBe(true);
  });

  test("nodes that ask together share a query, and a later one asks afresh", async () => {
    const { url, received } = await httpServer(() => vector([String(received.length)]));
    const check = checkAt(url);
    const together = await Promise.all(["a", "b", "c"].map((node) => judge(check, node)));
    expect([...together, await judge(check)].map(({ info }) => info.value)).toEqual([1, 1, 1, 2]);
  });

  test("an address that is no URL is an error", async () => {
    expect(await judge(checkAt("bananabread"))).toMatchObject(
      failure("not an http:// or https:// URL"),
    );
  });
});

describe("kubernikusCount", () => {
  async function openStack(name, cluster, password = "pa#ss") {
    const state = { issued: 0, valid: "" };
    const { url, received } = await httpServer((request) => {
      if (request.url.startsWith("/v3/auth/tokens")) {
        if (JSON.parse(request.body).auth.identity.password.user.password !== "pa#ss")
          return { status: 401, body: { error: { code: 401 } } };
        state.valid = `token-${++state.issued}`;
        return { status: 201, headers: { "x-subject-token": state.valid }, body: { token: {} } };
      }
      if (request.headers["x-auth-token"] !== state.valid)
        return { status: 401, body: { code: 401, message: "unauthenticated" } };
      return cluster;
    });
    const conf = `[Global]\r\nauth-url = ${url}/v3/\r\nusername = me ; who\r\npassword = "${password}"\r\ndomain-name = d\r\ntenant-id = t\r\n[Other]\r\nusername = other`;
    await create({
      apiVersion: "v1",
      kind: "Secret",
      metadata: { namespace: "default", name },
      stringData: { "cloudprovider.conf": conf },
    });
    const check = checkOf(
      "kubernikusCount",
      `{cluster: c1, url: "${url}", cloudProviderSecret: {namespace: default, name: ${name}}}`,
    );
    return { check, state, received };
  }

  test("compares the fleet with the pools, and logs in again only when it must", async () => {
    const { check, state, received } = await openStack("good", {
      body: { spec: { nodePools: [{ size: 2 }, {}, { size: 3 }] } },
    });
    expect([(await judge(check, "a", 4)).passed, (await judge(check, "a", 5)).passed]).toEqual([
      false,
      true,
    ]);
    expect(JSON.parse(received[0].body).auth).toEqual({
      identity: {
        methods: ["password"],
        password: { user: { name: "me", password: "pa#ss", domain: { name: "d" } } },
      },
      scope: { project: { id: "t" } },
    });
    expect([received[1].url, state.issued]).toEqual(["/api/v1/clusters/c1", 1]);
    state.valid = "expired";
    expect([(await judge(check, "a", 5)).passed, state.issued]).toEqual([true, 2]);
  });

  test.each([
    [
      "unknown",
      { status: 404, body: { code: 404, message: "Not found" } },
      undefined,
      "Kubernikus answered 404: Not found",
    ],
    ["empty", { body: {} }, undefined, "not a cluster"],
    ["refused", {}, "wrong", "Keystone answered 401"],
  ])(
    "a failure does not pass for a cluster of no nodes: %s",
    async (name, cluster, password, reason) => {
      expect(await judge((await openStack(name, cluster, password)).check)).toMatchObject(
        failure(reason),
      );
    },
  );

  test("the region names the API, and can name no other host", () => {
    const urlFor = (region) => regionalUrl(parseGlobalSection(`[Global]\nregion = ${region}`));
    expect(urlFor("eu-de-1")).toBe("https://kubernikus.eu-de-1.cloud.sap");
    expect(() => urlFor("example.com/")).toThrow("the region");
  });
});

describe("stagger", () => {
  const staggerOf = (name, more = "leaseNamespace: default") =>
    checkOf("stagger", `{duration: 5m, leaseName: ${name}, ${more}}`);
  const turn = async (checks, node) => plugins.takeTurn(await evaluate(checks, node), node, signal);

  test("writes a Lease only for a transition, which then holds the next for the stored duration", async () => {
    const check = staggerOf("one");
    expect((await judge(check)).passed).toBe(true);
    expect(await kube.find(leaseRef("default", "one-0"))).toBeUndefined();
    await turn([check], "a");
    expect((await kube.get(leaseRef("default", "one-0"))).spec).toMatchObject({
      holderIdentity: "a",
      leaseDurationSeconds: 300,
      renewTime: "2026-03-05T12:00:00.000000Z",
    });

    const shorter = checkOf("stagger", "{duration: 1s, leaseName: one, leaseNamespace: default}");
    clock.advance(300_000);
    expect(await judge(shorter, "b")).toMatchObject({
      passed: false,
      info: { availableInSec: [0] },
    });
    clock.advance(1);
    expect((await judge(shorter, "b")).passed).toBe(true);
  });

  test("fault 4: of the nodes that all saw it free, only `parallel` get a turn", async () => {
    const check = staggerOf("race", "leaseNamespace: default, parallel: 2");
    for (const round of ["creating", "renewing"]) {
      const result = await evaluate([check]);
      const turns = await Promise.all(
        Array.from("abcdefgh", (node) => plugins.takeTurn(result, node, signal)),
      );
      expect([round, turns.filter(({ granted }) => granted).length]).toEqual([round, 2]);
      clock.advance(300_001);
    }
  });

  test("fault 7: a turn that is given back is free at once", async () => {
    const check = staggerOf("back");
    await (await turn([check], "a")).giveBack();
    expect((await judge(check, "b")).passed).toBe(true);
  });

  test("a chain gets all its Leases or none", async () => {
    const first = staggerOf("all");
    const nowhere = { ...staggerOf("all", "leaseNamespace: absent"), name: "other" };
    expect(await turn([first, nowhere], "a")).toMatchObject({
      granted: false,
      reason: expect.stringContaining("other: cannot take"),
    });
    expect((await judge(first)).passed).toBe(true);
    expect((await turn([first, { ...first, name: "twin" }], "a")).granted).toBe(true);
  });
});

describe("objects", () => {
  const setStatus = (name, status) =>
    kube.patch({ ...HYPERVISORS, name }, { status }, { subresource: "status" });

  test("case 2: cel waits for a custom resource named after the node, naming the field", async () => {
    const check = checkOf(
      "cel",
      "{apiVersion: kvm.cloud.sap/v1, kind: Hypervisor, expr: object.status.safe}",
    );
    expect((await judge(check, "c")).reason).toBe("Hypervisor c: it does not exist");
    await create({ ...HYPERVISORS, metadata: { name: "c" } });
    await setStatus("c", { safe: false });
    expect(await judge(check, "c")).toMatchObject({
      passed: false,
      reason: "Hypervisor c: object.status.safe is false",
      ref: { ...HYPERVISORS, name: "c" },
    });
    await setStatus("c", { safe: true });
    expect((await judge(check, "c")).passed).toBe(true);
  });

  test("a kind that is not served is an error, whatever ifAbsent says", async () => {
    const check = checkOf("cel", "{apiVersion: x.io/v1, kind: Typo, expr: 'true', ifAbsent: pass}");
    expect(await judge(check)).toMatchObject(failure("serves no kind Typo"));
  });

  test("the Hypervisor plugins read its status and write its spec", async () => {
    const evicted = checkOf("checkHypervisor", "{evicted: true, traits: [a, b]}");
    expect(await judge(evicted, "h")).toMatchObject(failure("does not exist"));
    await create({
      ...HYPERVISORS,
      metadata: { name: "h" },
      spec: { version: "1", maintenanceReason: "old" },
    });
    expect(
      (await judge(checkOf("checkHypervisor", '{evicted: false, internalIp: ""}'), "h")).passed,
    ).toBe(true);
    expect((await judge(evicted, "h")).reason).toBe(
      "Hypervisor h: status.evicted is false, not true",
    );

    await setStatus("h", {
      evicted: true,
      traits: ["a", "b"],
      conditions: [{ type: "Ready", status: "False" }],
    });
    expect((await judge(evicted, "h")).passed).toBe(true);
    expect(
      await judge(checkOf("hypervisorCondition", '{type: Ready, status: "True"}'), "h"),
    ).toMatchObject({ passed: false, info: { current: "False", expected: "True" } });

    await patch("alterHypervisor", '{maintenance: auto, reboot: true, maintenanceReason: ""}', "h");
    expect((await kube.get({ ...HYPERVISORS, name: "h" })).spec).toEqual({
      version: "1",
      maintenance: "auto",
      reboot: true,
    });
  });

  test("patch edits any object, and a node's text stays text", async () => {
    await create({
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { namespace: "default", name: "of-a" },
      data: { old: "1" },
    });
    const target =
      'apiVersion: v1, kind: ConfigMap, namespace: default, name: "of-{{ .Node.Name }}"';
    await patch(
      "patch",
      `{${target}, patch: {data: {old: null, zone: "{{ .Node.Labels.zone }}"}}}`,
    );
    await patch(
      "patch",
      `{${target}, patchType: json, patch: [{op: add, path: /data/id, value: "{{ .Node.Spec.ProviderID }}"}]}`,
    );
    expect(
      (await kube.get({ apiVersion: "v1", kind: "ConfigMap", namespace: "default", name: "of-a" }))
        .data,
    ).toEqual({ zone: 'x"<y>', id: "cloud://a" });

    await expect(patch("patch", `{${target}, patch: {dta: {}}}`)).rejects.toThrow(
      /^cannot patch ConfigMap default\/of-a: [^{]*unknown field "dta"$/,
    );
    await expect(patch("patch", `{${target}, patch: {data: {}}}`, "b")).rejects.toThrow(
      "not found",
    );
  });

  test("a cordon that a template hides from the check at load is not sent", async () => {
    const operation = `{op: add, path: '/spec/{{ "unschedulable" }}', value: true}`;
    await expect(
      patch("patch", `{apiVersion: v1, kind: Node, patchType: json, patch: [${operation}]}`),
    ).rejects.toThrow("outside every budget");
  });

  test("a failed patch of a Secret quotes nothing", async () => {
    await create({
      apiVersion: "v1",
      kind: "Secret",
      metadata: { namespace: "default", name: "a" },
      stringData: { k: "hunter2" },
    });
    await expect(
      patch("patch", "{apiVersion: v1, kind: Secret, namespace: default, patch: {dta: {}}}"),
    ).rejects.toThrow(/^cannot patch Secret default\/a: Invalid$/);
  });
});

describe("slack", () => {
  const send = (url) =>
    notify(
      "slack",
      `{hook: "${url}/T0/hunter2", channel: "#ops", message: "{{ .Node.Name }} <{{ .Node.Spec.ProviderID }}>"}`,
    );

  test("posts the text and the channel", async () => {
    const { url, received } = await httpServer(() => ({ body: "ok" }));
    await send(url);
    expect(received).toMatchObject([
      {
        method: "POST",
        url: "/T0/hunter2",
        headers: { "content-type": "application/json" },
        body: '{"text":"a <cloud://a>","channel":"#ops"}',
      },
    ]);
  });

  test.each([
    [{ status: 404, body: "channel_not_found" }, /^Slack answered 404: channel_not_found$/],
    [{ body: "<p>No route to /T0/hunter2</p>" }, /^Slack answered 200: not ok$/],
    ["hang up", /^cannot reach Slack at 127\.0\.0\.1:\d+: \w+$/],
  ])("any answer but ok is a failure that does not show the hook (%#)", async (answer, message) => {
    await expect(send((await httpServer(() => answer)).url)).rejects.toThrow(message);
  });
});

describe("slackThread", () => {
  async function slack(lease, token = "xoxb-1") {
    const { url, received } = await httpServer(({ url: path, headers }) => {
      if (path !== "/api/chat.postMessage") return { body: { ok: false, error: "unknown_method" } };
      if (headers.authorization !== "Bearer xoxb-1")
        return { body: { ok: false, error: "invalid_auth" } };
      return { body: { ok: true, channel: "C1", ts: `${received.length}.000100` } };
    });
    const config = `{apiUrl: "${url}/api/", token: ${token}, channel: C1, title: Rollout, message: "<{{ .Node.Name }}>", period: 1h, ${lease}}`;
    const posts = () =>
      received.map(formOf).map((form) => `${form.thread_ts ?? form.channel} ${form.text}`);
    return { send: (node) => notify("slackThread", config, node), posts };
  }

  test("keeps a period's messages in one thread, even when they are sent at once", async () => {
    const { send, posts } = await slack("leaseName: thread, leaseNamespace: default");
    await Promise.all([send("a"), send("a")]);
    clock.advance(3_600_000);
    await send("b");
    clock.advance(1);
    await send("c");
    expect(posts()).toEqual([
      "C1 Rollout",
      "1.000100 &lt;a&gt;",
      "1.000100 &lt;a&gt;",
      "1.000100 &lt;b&gt;",
      "C1 Rollout",
      "5.000100 &lt;c&gt;",
    ]);
    expect((await kube.get(leaseRef("default", "thread"))).spec).toMatchObject({
      holderIdentity: "5.000100",
      leaseDurationSeconds: 3600,
    });
  });

  test("a refusal with status 200 is a failure, and leaves no Lease", async () => {
    const { send } = await slack("leaseName: refused, leaseNamespace: default", "bad");
    await expect(send("a")).rejects.toThrow("invalid_auth");
    expect(await kube.find(leaseRef("default", "refused"))).toBeUndefined();
  });

  test("posts no title if it cannot write the Lease", async () => {
    const { send, posts } = await slack("leaseName: thread, leaseNamespace: absent");
    await expect(send("a")).rejects.toThrow("not found");
    expect(posts()).toEqual([]);
  });
});

describe("webhook", () => {
  test("posts the node's state, or a body of the config's own", async () => {
    const { url, received } = await httpServer(() => ({ status: 204 }));
    await notify(
      "webhook",
      `{url: "${url}/in?key=1", headers: {Authorization: Bearer t}, message: "{{ .Node.Name }} waits"}`,
    );
    await notify("webhook", `{url: "${url}", body: {tags: ["{{ .Node.Labels.zone }}"], level: 2}}`);
    expect(received[0]).toMatchObject({ url: "/in?key=1", headers: { authorization: "Bearer t" } });
    expect(received.map(({ body }) => JSON.parse(body))).toEqual([
      {
        notifier: "it",
        node: "a",
        profile: "p",
        state: "maintenance-required",
        since: "2026-03-05T12:00:00.000Z",
        message: "a waits",
      },
      { tags: ['x"<y>'], level: 2 },
    ]);
  });

  test("fails on another status, and sends nothing if a template fails", async () => {
    const { url, received } = await httpServer(() => ({ status: 503 }));
    await expect(
      notify("webhook", `{url: "${url}", message: "{{ index .Node.Finalizers 0 }}"}`),
    ).rejects.toThrow("line 1 of a template: index 0 is out of range");
    expect(received).toEqual([]);
    await expect(notify("webhook", `{url: "${url}"}`)).rejects.toThrow("the webhook answered 503");
  });
});

describe("mail", () => {
  const LOGIN = "auth: true, identity: boss, user: me, password: hunter2";

  async function smtp(options = {}, host = "127.0.0.1") {
    const mails = [];
    const logins = [];
    const server = new SMTPServer({
      disabledCommands: ["STARTTLS"],
      disableReverseLookup: true,
      authOptional: true,
      allowInsecureAuth: true,
      closeTimeout: 1,
      onAuth(auth, _, done) {
        logins.push(auth);
        done(auth.password === "hunter2" ? null : new Error("Invalid login"), {
          user: auth.username,
        });
      },
      onRcptTo: ({ address }, _, done) =>
        done(address.startsWith("gone") ? new Error("No such user") : null),
      onData(stream, { envelope }, done) {
        void text(stream).then((content) => {
          mails.push({
            from: envelope.mailFrom.address,
            to: envelope.rcptTo.map(({ address }) => address),
            content,
          });
          done();
        });
      },
      ...options,
    });
    // A client that refuses the certificate is an error to the server.
    server.on("error", () => {});
    await once(server.listen(0, host), "listening");
    cleanUp(() => new Promise((resolve) => server.close(resolve)));
    const address = `${host}:${server.server.address().port}`;
    const send = (more = "", to = "[b@example.com, c@example.com]") =>
      notify(
        "mail",
        `{address: "${address}", from: a@example.com, to: ${to}, subject: Wartung für uns, message: "{{ .Node.Name }}\\n.\\nend", ${more}}`,
      );
    return { send, mails, logins };
  }

  test("delivers to every recipient, whole", async () => {
    const { send, mails, logins } = await smtp();
    await send();
    expect(mails).toMatchObject([
      { from: "a@example.com", to: ["b@example.com", "c@example.com"] },
    ]);
    expect(mails[0].content).toMatch(
      /^From: a@example.com\r\nTo: b@example.com, c@example.com\r\nSubject: =\?UTF-8\?Q\?Wartung_f=C3=BCr_uns\?=\r\n/,
    );
    expect(mails[0].content).toContain("\r\n\r\na\r\n.\r\nend");
    expect(logins).toEqual([]);
  });

  test("logs in with PLAIN", async () => {
    const { send, mails, logins } = await smtp({ authOptional: false });
    await send(LOGIN);
    expect(logins).toMatchObject([
      { method: "PLAIN", authzid: "boss", username: "me", password: "hunter2" },
    ]);
    await expect(send("auth: true, user: me, password: wrong")).rejects.toThrow(
      "the login was refused",
    );
    expect(mails).toHaveLength(1);
  });

  test("a refused recipient fails the message only if nobody gets it", async () => {
    const { send, mails } = await smtp();
    const warnings = [];
    plugins = createPlugins({
      kube,
      clock,
      timeoutMs: 60_000,
      log: { warn: (fields) => warnings.push(fields) },
    });
    await expect(send("", "[gone@example.com]")).rejects.toThrow("No such user");
    await send("", "[b@example.com, gone@example.com]");
    expect(mails).toMatchObject([{ to: ["b@example.com"] }]);
    expect(warnings).toEqual([{ notifier: "it", refused: ["gone@example.com"] }]);
  });

  test("sends no password to a server whose certificate is not trusted", async () => {
    const { send, logins } = await smtp({ disabledCommands: [] });
    await expect(send(LOGIN)).rejects.toThrow("certificate");
    expect(logins).toEqual([]);
  });

  // Only Linux has a second loopback address, which stands for another host here.
  test.runIf(process.platform === "linux")(
    "nor, without TLS, to any host but localhost",
    async () => {
      const { send, logins } = await smtp({}, "127.0.0.2");
      await expect(send(LOGIN)).rejects.toThrow("STARTTLS");
      expect(logins).toEqual([]);
    },
  );
});

describe("fault 5: a server that hangs", () => {
  test("fails its check or message at the deadline", async () => {
    plugins = createPlugins({ kube, clock, timeoutMs: 100 });
    const { url } = await httpServer(() => "hang");
    expect(
      await judge(checkOf("prometheusInstant", `{url: "${url}", query: up, expr: value}`)),
    ).toMatchObject(failure("no answer within 100ms"));
    await expect(notify("slack", `{hook: "${url}", channel: c, message: m}`)).rejects.toThrow(
      "no answer within 100ms",
    );
  });

  test("is hung up on when the call is cancelled", async () => {
    const server = createServer((socket) => socket.resume());
    await once(server.listen(0, "127.0.0.1"), "listening");
    cleanUp(() => void server.close());
    const mail = notifierOf(
      "mail",
      `{address: "127.0.0.1:${server.address().port}", from: a@example.com, to: b@example.com, subject: s, message: m}`,
    );
    const stop = new AbortController();
    const sending = plugins.notify(mail, subjectOf("a"), stop.signal);
    const [socket] = await once(server, "connection");
    stop.abort();
    await expect(sending).rejects.toThrow("cancelled");
    await eventually(() => expect(socket.destroyed).toBe(true));
  });
});
