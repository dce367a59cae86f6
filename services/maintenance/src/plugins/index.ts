import { messageOf } from "@paddock/runtime/errors";
import type { Logger } from "pino";
import type { Fact, Probe } from "../domain/checks/types.ts";
import type { Notifier } from "../domain/config.ts";
import type { Subject } from "../domain/template/types.ts";
import { Shared, withDeadline } from "./deadline.ts";
import { Kubernikus } from "./kubernikus.ts";
import { sendMail } from "./mail.ts";
import { patchObject, readObject } from "./objects.ts";
import { queryPrometheus } from "./prometheus.ts";
import { renderer } from "./render.ts";
import { postToHook, SlackThreads } from "./slack.ts";
import { readStagger, takeTurn } from "./stagger.ts";
import type { Plugins, Surroundings } from "./types.ts";
import { callWebhook } from "./webhook.ts";

export type { Plugins, Turn } from "./types.ts";

const TIMEOUT_MS = 10_000;

interface PluginOptions extends Omit<Surroundings, "timeoutMs"> {
  readonly timeoutMs?: number | undefined;
  readonly log?: Pick<Logger, "warn">;
}

export function createPlugins(options: PluginOptions): Plugins {
  const { kube, clock, log, timeoutMs = TIMEOUT_MS } = options;
  const around = { kube, clock, timeoutMs };
  const kubernikus = new Kubernikus(kube);
  const threads = new SlackThreads(around);
  const probing = new Shared<Probe, Fact>();

  function fetchFact(probe: Probe, subject: Subject, signal: AbortSignal): Promise<Fact> {
    // The answer is the same for every node, so no one caller may cancel it.
    const shared = (work: (signal: AbortSignal) => Promise<Fact>) =>
      probing.run(probe, () => withDeadline(timeoutMs, kube.closed, work));
    switch (probe.kind) {
      case "object":
        return readObject(kube, probe.target, renderer(kube, subject, signal), signal);
      case "prometheus":
        return shared((own) => queryPrometheus(probe, own));
      case "stagger":
        return shared((own) => readStagger(kube, probe, own));
      case "kubernikus":
        return shared((own) => kubernikus.count(probe, own));
    }
  }

  async function deliver(
    { name, delivery }: Notifier,
    subject: Subject,
    signal: AbortSignal,
  ): Promise<void> {
    const render = renderer(kube, subject, signal);
    switch (delivery.type) {
      case "slack":
        return postToHook(delivery, render, signal);
      case "slackThread":
        return threads.reply(delivery, render, signal);
      case "mail": {
        const refused = await sendMail(delivery, await render(delivery.message), signal);
        // No failure, since another try would repeat the message to everyone else.
        if (refused.length > 0)
          log?.warn({ notifier: name, refused }, "mail was refused for some recipients");
        return;
      }
      case "webhook":
        return callWebhook(name, delivery, subject, render, signal);
    }
  }

  return {
    async gather(chains, subject, outer) {
      const facts = new Map<string, Fact>();
      const checks = [...new Set(chains.flatMap((chain) => chain.checks))];
      await Promise.all(
        checks.map(async ({ name, probe }) => {
          if (!probe) return;
          const fact = withDeadline(timeoutMs, outer, (signal) =>
            fetchFact(probe, subject, signal),
          );
          facts.set(name, await fact.catch(asFailure));
        }),
      );
      return facts;
    },
    takeTurn: (result, node, signal) => takeTurn(around, result, node, signal),
    patch: (patch, subject, outer) =>
      withDeadline(timeoutMs, outer, (signal) =>
        patchObject(kube, patch, renderer(kube, subject, signal), signal),
      ),
    notify: (notifier, subject, outer) =>
      withDeadline(timeoutMs, outer, (signal) => deliver(notifier, subject, signal)),
  };
}

function asFailure(error: unknown): Fact {
  return { kind: "failure", message: messageOf(error) };
}
