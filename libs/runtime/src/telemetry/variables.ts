import type { TextMapPropagator } from "@opentelemetry/api";
import {
  CompositePropagator,
  parseKeyPairsIntoRecord,
  W3CBaggagePropagator,
  W3CTraceContextPropagator,
} from "@opentelemetry/core";
import type { Environment } from "../settings.ts";

export type Signal = "TRACES" | "METRICS";

export interface OtlpTarget {
  readonly protocol: "grpc" | "http/protobuf" | "http/json";
  readonly url: string;
  readonly headers: Record<string, string>;
  readonly timeoutMs: number | undefined;
}

/**
 * Reads the standard `OTEL_*` variables. NodeSDK would, but it serves one service a process and
 * exports unasked. As the specification says, a bad value gets a warning and is ignored.
 */
export class OtelVariables {
  readonly #env: Environment;
  readonly #report: (problem: string) => void;
  readonly #warned = new Set<string>();

  constructor(env: Environment, report: (problem: string) => void) {
    this.#env = env;
    this.#report = report;
  }

  /** Reports each distinct problem once. */
  warn(problem: string): void {
    if (!this.#warned.has(problem)) this.#report(problem);
    this.#warned.add(problem);
  }

  text(name: string): string | undefined {
    return this.#env[name]?.trim() || undefined;
  }

  number(name: string, least = 1, most = 2 ** 31 - 1): number | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    if (Number(text) >= least && Number(text) <= most) return Number(text);
    this.warn(`ignoring ${name}: it must be a number from ${least} to ${most}`);
    return undefined;
  }

  /** The known names in a comma-separated list; undefined if there are none. */
  choices<const T extends string>(name: string, known: readonly T[]): T[] | undefined {
    const given = (this.text(name) ?? "").toLowerCase().match(/[^\s,]+/g) ?? [];
    const chosen = known.filter((choice) => given.some((word) => word === choice));
    for (const word of given.filter((word) => !chosen.some((choice) => choice === word))) {
      this.warn(`ignoring ${JSON.stringify(word)} in ${name}: use ${known.join(", ")}`);
    }
    return chosen.length > 0 ? chosen : undefined;
  }

  /** A list of `key=value`, percent-encoded. */
  pairs(name: string): Record<string, string> {
    try {
      return parseKeyPairsIntoRecord(this.text(name));
    } catch {
      this.warn(`ignoring ${name}: it must be a list of percent-encoded key=value pairs`);
      return {};
    }
  }

  propagator(): TextMapPropagator {
    const names = this.choices("OTEL_PROPAGATORS", ["tracecontext", "baggage", "none"]);
    const uses = (name: "tracecontext" | "baggage") =>
      !names || (names.includes(name) && !names.includes("none"));
    return new CompositePropagator({
      propagators: [
        ...(uses("tracecontext") ? [new W3CTraceContextPropagator()] : []),
        ...(uses("baggage") ? [new W3CBaggagePropagator()] : []),
      ],
    });
  }

  /** Where to send a signal: nowhere, unless a variable names an endpoint or the OTLP exporter. */
  otlpTarget(signal: Signal): OtlpTarget | undefined {
    if (this.text("OTEL_SDK_DISABLED")?.toLowerCase() === "true") return undefined;
    const own = (suffix: string) => `OTEL_EXPORTER_OTLP_${signal}_${suffix}`;
    const shared = (suffix: string) => `OTEL_EXPORTER_OTLP_${suffix}`;
    const inForce = (suffix: string) => (this.text(own(suffix)) ? own(suffix) : shared(suffix));

    const endpoint = this.text(inForce("ENDPOINT"));
    const exporter = `OTEL_${signal}_EXPORTER`;
    const exporters = this.choices(exporter, [
      "otlp",
      "none",
      ...(signal === "METRICS" ? ["prometheus"] : []),
    ]);
    const wanted = this.text(exporter) ? exporters?.includes("otlp") : endpoint !== undefined;
    if (!wanted || exporters?.includes("none")) return undefined;

    const [protocol = "http/protobuf"] =
      this.choices(inForce("PROTOCOL"), ["grpc", "http/protobuf", "http/json"]) ?? [];
    let url = endpoint ?? `http://localhost:${protocol === "grpc" ? 4317 : 4318}`;
    if (protocol !== "grpc") {
      if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
        this.warn(`ignoring ${inForce("ENDPOINT")}: it must be an http:// or https:// URL`);
        return undefined;
      }
      const isBase = !this.text(own("ENDPOINT"));
      if (isBase) url = `${url.replace(/\/$/, "")}/v1/${signal.toLowerCase()}`;
    }
    const headers = { ...this.pairs(shared("HEADERS")), ...this.pairs(own("HEADERS")) };
    return { protocol, url, headers, timeoutMs: this.number(inForce("TIMEOUT")) };
  }
}
