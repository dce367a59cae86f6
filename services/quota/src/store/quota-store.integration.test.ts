import { ROOT_CONTEXT } from "@opentelemetry/api";
import { PADDOCK } from "@paddock/runtime/cause";
import { dumpStore, loadStore } from "@paddock/store";
import { eventually, ManualClock, tempDir } from "@paddock/testing";
import { describe, expect, test, vi } from "vitest";
import { CATCH_UP_MS } from "../admission/gate.ts";
import { admissionHandlers } from "../admission/handlers.ts";
import { putClaims } from "../domain/claiming.ts";
import { SYNCED } from "../domain/ledger.ts";
import { mirror } from "../domain/mirroring.ts";
import { finishCounting, markCounted } from "../domain/recounting.ts";
import { openLedger } from "../testing/store.ts";
import { podAt } from "../testing/world.ts";
import { quotaSchemas } from "./schema.ts";

const GPU = "leases.paddock.dev/gpu";

describe("the webhooks", () => {
  async function setUp({ audit = false } = {}) {
    const clock = new ManualClock();
    const { store, counters, stop } = await openLedger(clock, { quotaAudit: `${audit}` });
    const handlers = admissionHandlers({ store, counters, clock, audit });
    const call = { signal: new AbortController().signal, trace: ROOT_CONTEXT };
    const ask = (handler, request) =>
      handlers[handler](
        {
          operation: "CREATE",
          subresource: "",
          namespace: "org",
          user: { username: "ann", groups: [] },
          ...request,
        },
        call,
      );
    const catchUp = async (hard) => {
      await store.mirror(
        {},
        {
          namespaces: [{ name: "org", uid: "1", terminating: false }],
          quotas: [{ namespace: "org", name: "q", spec: { hard }, audit: false }],
        },
      );
      await store.decide(PADDOCK, (tx) => {
        tx.ledger.marks.put(SYNCED);
        markCounted(tx, "org");
        finishCounting(tx, "org/q");
      });
    };
    const create = () => ask("admitPod", { object: podAt("org/x") });
    return { clock, store, stop, ask, catchUp, create };
  }

  test("wait for a ledger that is behind, and then answer from it", async () => {
    const { store, catchUp, create } = await setUp();
    const until = vi.spyOn(store, "until");
    const verdict = create();
    await eventually(() => expect(until).toHaveBeenCalled());
    await catchUp({ pods: 0 });
    expect(await verdict).toMatchObject({ denial: { code: 403 } });
  });

  test("refuse if it stays behind", async () => {
    const { clock, store, create } = await setUp();
    let verdict;
    void create().then((answer) => (verdict = answer));
    await eventually(() => {
      clock.advance(CATCH_UP_MS);
      expect(verdict).toMatchObject({
        denial: { code: 503, message: expect.stringContaining("not been checked") },
      });
    });
    expect(store.ledger.charges.size).toBe(0);
  });

  test("allow nothing that the store has not taken", async () => {
    const { catchUp, create, stop } = await setUp();
    await catchUp({ pods: 1 });
    await stop();
    await expect(create()).rejects.toMatchObject({ reason: "STORE_UNAVAILABLE" });
  });

  test("in audit mode allow everything, and say what was wrong", async () => {
    const { catchUp, create, stop } = await setUp({ audit: true });
    const allowedWith = (text) => ({ allowed: true, warnings: [expect.stringContaining(text)] });
    expect(await create()).toEqual(allowedWith("not checked"));
    await catchUp({ pods: 0 });
    expect(await create()).toEqual(allowedWith("exceeded hierarchical quota"));
    await stop();
    expect(await create()).toEqual(allowedWith("not checked"));
  });

  test("pass what does not grow without asking the ledger, which here is unsynced", async () => {
    const { ask } = await setUp();
    const status = (username, name, from, to) => {
      const [oldObject, object] = [from, to].map((used) => ({
        metadata: { namespace: "org", name },
        status: { used },
      }));
      return ask("admitStatus", { name, user: { username, groups: [] }, object, oldObject });
    };
    const [oldObject, object] = ["2", "1"].map((cpu) => podAt("org/x", { requests: { cpu } }));
    const verdicts = [
      status("system:kube-controller-manager", "hrq.hnc.x-k8s.io", { secrets: 0 }, { secrets: 1 }),
      status("system:apiserver", "plain", { secrets: 0 }, { secrets: 1 }),
      status(
        "system:apiserver",
        "hrq.hnc.x-k8s.io",
        { secrets: 1, pods: 0 },
        { secrets: 1, pods: 1 },
      ),
      ask("admitPod", { operation: "UPDATE", subresource: "resize", object, oldObject }),
    ];
    expect(verdicts).toEqual(verdicts.map(() => ({ allowed: true })));
  });

  test("refuse a pod that is not where the request says, or has no UID", async () => {
    const { ask } = await setUp();
    expect(ask("admitPod", { object: podAt("elsewhere/x") })).toMatchObject({
      denial: { code: 400 },
    });
    const object = { metadata: { namespace: "org", name: "x" } };
    expect(() => ask("admitPod", { object })).toThrow("metadata.uid: is required");
  });
});

test("after a restore, owners get a window for their claims before any new one", async () => {
  const clock = new ManualClock();
  const [source, target] = [tempDir(), tempDir()];
  const { store: lost } = await openLedger(clock, { dataDir: source });
  const namespaces = ["org", "free"].map((name) => ({ name, uid: name, terminating: false }));
  const quotas = [{ namespace: "org", name: "q", spec: { hard: { [GPU]: 2 } }, audit: false }];
  await lost.decide(PADDOCK, (tx) => {
    tx.ledger.marks.put(SYNCED);
    mirror(tx, { namespaces, quotas });
  });
  const lines: string[] = [];
  await dumpStore(
    { service: "quota", dataDir: source },
    quotaSchemas,
    (line) => void lines.push(line),
  );
  await loadStore({ service: "quota", dataDir: target }, quotaSchemas, lines, clock.now());

  const { store } = await openLedger(clock, { dataDir: target, heartbeat: "1h" });
  const put = async (name, count, more = {}) => {
    const claim = { name, namespace: "org", amounts: { [GPU]: `${count}` }, ...more };
    const results = await store.decide(PADDOCK, (tx) => putClaims(tx, "me", [claim]));
    const [{ granted, pending, violation }] = Array.isArray(results)
      ? results
      : [{ pending: results }];
    return granted || (pending ?? violation).reason;
  };
  // The window does not run while claims cannot be put.
  clock.advance(3_600_000);
  expect(await put("held", 3, { held: true })).toBe("NOT_SYNCED");
  await store.decide(PADDOCK, ({ ledger }) => ledger.marks.put(SYNCED));

  expect(await put("new", 1)).toBe("RECOVERING");
  expect(await put("unlimited", 1, { namespace: "free" })).toBe(true);
  clock.advance(59_999);
  expect(await put("held", 3, { held: true })).toBe(true);
  expect(await put("held", 2)).toBe(true);
  expect(await put("new", 1)).toBe("RECOVERING");
  clock.advance(1);
  expect(await put("new", 1)).toBe("QUOTA_EXCEEDED");
  expect(await put("new", 1, { held: true })).toBe("QUOTA_EXCEEDED");
  expect(store.core.recovery).toBeUndefined();
});
