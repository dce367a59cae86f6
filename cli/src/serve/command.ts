import type { FlagValues } from "@paddock/runtime/settings";
import { Argument, type Command } from "commander";
import { examples } from "../shared/options.ts";
import { addServiceFlags } from "./flags.ts";
import { SERVICES } from "./services.ts";

const PORTS = `
Ports: gRPC on N, Boskos HTTP on N+1, /healthz, /readyz and /metrics on N+2, the console on
N+3, maintenance's status page on N+9, and quota's webhooks on N+10. Services in one process are
linked to each other.`;

export function addServeCommand(program: Command): void {
  const names = SERVICES.map(({ name }) => name);
  addServiceFlags(program.command("serve"))
    .description("run services in this process")
    .addArgument(new Argument("<service...>", "the services to run").choices(names))
    .addHelpText("after", PORTS)
    .addHelpText(
      "after",
      examples(
        "paddock serve leasing --leasing-config boskos.yaml --data-dir /var/lib/paddock",
        "paddock serve graph --kubeconfig ~/.kube/config",
        "paddock serve console --leasing-server leasing:7400 --capacity-server capacity:7400",
        "# One of several replicas, with events",
        "paddock serve leasing --database-url postgres://db/paddock --nats-url nats://nats:4222",
      ),
    )
    .action(async (chosen: string[], flags: FlagValues) =>
      (await import("./serve.ts")).serve(chosen, flags),
    );
}
