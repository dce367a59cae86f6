import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { runCommand, tempDir, testProgram } from "@paddock/testing";
import { expect, test } from "vitest";
import { alerts, ALERTS_FILE, dashboardQueries, runbook } from "./files.ts";

const MINUTES = 90;
const steady = (value: number) => `${value}+0x${MINUTES}`;
const rising = (step: number) => `0+${step}x${MINUTES}`;
const [ON, OFF] = [steady(1), steady(0)];
const NOW_SECONDS = MINUTES * 60;
const DAY_SECONDS = 86_400;
const CALLS = "rpc_server_call_duration_seconds_count";

/** For each alert, the values of some series: those that must fire it, and those that must not. */
const CASES: [alert: string, series: Record<string, [bad: string, good: string]>][] = [
  ["PaddockDown", { 'up{instance="a"}': [OFF, OFF], 'up{instance="b"}': [OFF, ON] }],
  // The only pod goes away, and its successor is never scheduled, or is.
  [
    "PaddockDown",
    {
      'up{instance="a"}': ["1+0x10 stale", "1+0x10 stale"],
      'up{instance="b"}': ["_", "_x11 1+0x80"],
    },
  ],
  [
    "PaddockCallsFailing",
    {
      [`${CALLS}{rpc_method="S/Get"}`]: [rising(100), rising(100)],
      [`${CALLS}{rpc_method="S/Get",error_type="INTERNAL"}`]: [rising(6), rising(4)],
      [`${CALLS}{rpc_method="S/Watch",error_type="UNAVAILABLE"}`]: [OFF, rising(10)],
      [`${CALLS}{rpc_method="S/Acquire",error_type="DEADLINE_EXCEEDED"}`]: [OFF, rising(10)],
    },
  ],
  ["PaddockOverloaded", { paddock_calls_shed_total: [rising(1), steady(500)] }],
  ["PaddockCredentialsNotReloaded", { paddock_credentials_reload_failing: [ON, OFF] }],
  [
    "PaddockCertificateExpiring",
    {
      paddock_tls_certificate_expiry_timestamp_seconds: [
        steady(13 * DAY_SECONDS),
        steady(15 * DAY_SECONDS),
      ],
    },
  ],
  ["PaddockLinkDown", { paddock_link_up: [OFF, ON] }],
  ["PaddockCommitsFailing", { paddock_store_commit_failures_total: [rising(1), steady(3)] }],
  [
    "PaddockNoLeader",
    {
      'paddock_store_leader{instance="a"}': [OFF, OFF],
      'paddock_store_leader{instance="b"}': [OFF, ON],
    },
  ],
  ["PaddockStillRecovering", { paddock_store_recovering: [ON, "0+0x70 1+0x20"] }],
  ["PaddockEventsBacklog", { paddock_events_unpublished: [rising(5), "900 0 ".repeat(46)] }],
  ["PaddockLeasingConfigRefused", { paddock_leasing_config_refused: [ON, OFF] }],
  ["PaddockLeaseWaitingLong", { paddock_leasing_oldest_wait_seconds: [rising(60), rising(30)] }],
  ["PaddockResourcesQuarantined", { paddock_leasing_quarantined: [ON, OFF] }],
  ["PaddockMaintenanceConfigRefused", { paddock_maintenance_config_refused: [ON, OFF] }],
  ["PaddockNodesFailingTogether", { paddock_maintenance_mass_failure: [ON, OFF] }],
  [
    "PaddockNodeOutLong",
    {
      paddock_maintenance_oldest_slot_timestamp_seconds: [
        steady(NOW_SECONDS - 7 * 3600),
        steady(NOW_SECONDS - 5 * 3600),
      ],
    },
  ],
  ["PaddockClusterViewStale", { paddock_maintenance_cluster_synced: [OFF, ON] }],
  ["PaddockClusterViewStale", { paddock_capacity_cluster_synced: [OFF, ON] }],
  [
    "PaddockPoolTooSmall",
    {
      paddock_capacity_pool_needed_size: [steady(11), steady(10)],
      paddock_capacity_pool_max_size: [steady(10), steady(10)],
    },
  ],
  ["PaddockPoolNotGrowing", { paddock_capacity_pool_not_provisioned: [ON, "0+0x80 2+0x10"] }],
  ["PaddockPoolNotGrowing", { paddock_capacity_pool_target_failed: [ON, OFF] }],
  ["PaddockRunQueuedLong", { paddock_graph_oldest_queued_seconds: [rising(60), steady(1700)] }],
  ["PaddockQuotaRefusingAll", { paddock_quota_cluster_synced: [OFF, ON] }],
  [
    "PaddockQuotaNearlyFull",
    { paddock_quota_used: [steady(46), steady(45)], paddock_quota_hard: [steady(50), steady(50)] },
  ],
  // A limit of zero forbids something, and is not news.
  ["PaddockQuotaNearlyFull", { paddock_quota_used: [ON, ON], paddock_quota_hard: [ON, OFF] }],
];

async function promtool(command: string, content: object) {
  const file = join(tempDir(), "input.yaml");
  writeFileSync(file, JSON.stringify(content));
  const { path, env } = await testProgram("promtool");
  const { code, stdout, stderr } = await runCommand([path, ...command.split(" "), file], { env });
  return { code, output: stdout + stderr };
}

const SUCCESS = { code: 0, output: expect.stringContaining("SUCCESS") };

function inJob(series: string): string {
  return series.includes("{") ? series.replace("{", '{job="paddock",') : `${series}{job="paddock"}`;
}

test("each alert fires alone on its fault, and not just short of it", async () => {
  expect(new Set(CASES.map(([name]) => name))).toEqual(new Set(alerts.map(({ alert }) => alert)));
  const tests = CASES.flatMap(([name, series]) =>
    [true, false].map((isBad) => ({
      name: `${name}, ${isBad ? "bad" : "good"}`,
      interval: "1m",
      input_series: Object.entries(series).map(([each, [bad, good]]) => ({
        series: inJob(each),
        values: isBad ? bad : good.trim(),
      })),
      promql_expr_test: [
        {
          expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
          eval_time: `${MINUTES}m`,
          exp_samples: isBad ? [{ labels: `{alertname="${name}"}`, value: 1 }] : [],
        },
      ],
    })),
  );
  expect(await promtool("test rules", { rule_files: [ALERTS_FILE], tests })).toEqual(SUCCESS);
});

test("the dashboard's queries parse", async () => {
  const rules = dashboardQueries.map((expr, at) => ({ record: `query_${at}`, expr }));
  expect(rules).not.toEqual([]);
  expect(await promtool("check rules", { groups: [{ name: "all", rules }] })).toEqual(SUCCESS);
});

test("the runbook has an entry for each alert, and for no other", () => {
  const entries = Array.from(runbook.matchAll(/^### (\w+)$/gm), ([, name]) => name);
  expect(entries).toEqual(alerts.map(({ alert }) => alert));
  for (const { alert, annotations } of alerts) {
    expect(annotations.runbook).toBe(`docs/monitoring.md#${alert.toLowerCase()}`);
  }
});
