import { expect, test } from "vitest";
import { echo, service, start } from "../../test/harness.ts";
import { objectCounter } from "./object-counter.ts";
import { MOST_SERIES } from "./prometheus.ts";

async function lines(admin, prefix) {
  return (await admin("/metrics")).body.split("\n").filter((line) => line.startsWith(prefix));
}

test("keeps a service's names, labels and buckets as it gave them", async () => {
  const boskos = service("leasing", ({ meter }) => {
    const advice = { explicitBucketBoundaries: [1, 10] };
    const waits = meter.createHistogram("boskos_acquire_duration_seconds", { unit: "s", advice });
    waits.record(5, { type: 'a"b' });
  });
  const { admin } = await start([boskos, echo()]);
  expect(await lines(admin, "boskos_")).toEqual([
    'boskos_acquire_duration_seconds_count{type="a\\"b"} 1',
    'boskos_acquire_duration_seconds_sum{type="a\\"b"} 5',
    'boskos_acquire_duration_seconds_bucket{type="a\\"b",le="1"} 0',
    'boskos_acquire_duration_seconds_bucket{type="a\\"b",le="10"} 1',
    'boskos_acquire_duration_seconds_bucket{type="a\\"b",le="+Inf"} 1',
  ]);
});

test("a gauge shows exactly the series that it observes now, to every scraper", async () => {
  let types = 3000;
  const boskos = service("leasing", ({ meter }) =>
    meter.createObservableGauge("boskos_resources").addCallback((result) => {
      for (let type = 0; type < types; type++) result.observe(7, { type });
    }),
  );
  const { admin } = await start([boskos]);
  const scrapes = await Promise.all([lines(admin, "boskos_"), lines(admin, "boskos_")]);
  expect(scrapes.map((scrape) => scrape.length)).toEqual([3000, 3000]);
  types = 1;
  expect(await lines(admin, "boskos_")).toEqual(['boskos_resources{type="0"} 7']);
});

test("series that have gone leave room for new ones, however many there were", async () => {
  let names = Array.from({ length: MOST_SERIES }, (_, at) => `old-${at}`);
  const quota = service("quota", ({ meter }) =>
    meter.createObservableGauge("quota_used").addCallback((result) => {
      for (const name of names) result.observe(1, { name });
    }),
  );
  const { admin } = await start([quota]);
  await admin("/metrics");
  names = ["new"];
  expect(await lines(admin, "quota_")).toEqual(['quota_used{name="new"} 1']);
});

test("a callback that fails costs only its own series", async () => {
  const shop = service("shop", ({ meter }) => {
    meter.createObservableGauge("shop_broken").addCallback(() => Promise.reject(new Error("no")));
    const open = meter.createObservableGauge("shop_open");
    meter.addBatchObservableCallback((result) => result.observe(open, 1), [open]);
  });
  const { admin } = await start([shop]);
  expect(await lines(admin, "shop_")).toEqual(["shop_open 1"]);
});

test("an object's count goes with it, even if nobody scrapes", async () => {
  const pools = new Set(["kept", "last"]);
  let count;
  const capacity = service("capacity", ({ meter }) => {
    const exists = ({ pool }) => pools.has(pool);
    count = objectCounter(meter, "resizes_total", { description: "", exists });
  });
  const { admin } = await start([capacity]);
  for (const pool of ["kept", "kept", "last", "gone"]) count({ pool });
  for (let pool = 0; pool < 200; pool++) count({ pool });
  // It would show now, had it been remembered.
  pools.add("gone");
  pools.delete("last");
  expect(await lines(admin, "resizes_")).toEqual(['resizes_total{pool="kept"} 2']);
});

test("a metric of several services is one family, with no series twice", async () => {
  const services = ["a", "b"].map((name) =>
    service(name, ({ meter }) => {
      meter.createCounter("shop.commits").add(1);
      meter.createCounter("shop.written", { unit: "By" }).add(2, { table: name });
    }),
  );
  const { admin } = await start(services);
  expect(await lines(admin, "# TYPE shop_")).toHaveLength(2);
  expect(await lines(admin, "shop_")).toEqual([
    'shop_commits_total{service="a"} 1',
    'shop_commits_total{service="b"} 1',
    'shop_written_bytes_total{table="a"} 2',
    'shop_written_bytes_total{table="b"} 2',
  ]);
});

test("times calls but not health probes, and reports on the process", async () => {
  const { admin, client, health } = await start([echo()]);
  await client.ask({});
  await health.check({ service: "" });
  expect(await lines(admin, "rpc_server_call_duration_seconds_count")).toEqual([
    'rpc_server_call_duration_seconds_count{rpc_system_name="grpc",rpc_method="test.Echo/Ask",rpc_response_status_code="OK"} 1',
  ]);
  expect(await lines(admin, "process_")).toEqual([
    expect.stringMatching(/^process_cpu_seconds_total \d/),
    expect.stringMatching(/^process_resident_memory_bytes \d{7,}$/),
    expect.stringMatching(/^process_start_time_seconds \d{10}\b/),
  ]);
});

test("only a counter with an OpenTelemetry name gains _total", async () => {
  const counting = service("maintenance", ({ meter }) => {
    for (const name of ["shuffle_count", "shuffle.pods"]) meter.createCounter(name).add(1);
  });
  const { admin } = await start([counting]);
  expect(await lines(admin, "shuffle")).toEqual(["shuffle_count 1", "shuffle_pods_total 1"]);
  expect(await lines(admin, "# TYPE shuffle_count")).toEqual(["# TYPE shuffle_count counter"]);
});
