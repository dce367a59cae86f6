import { z } from "zod";

type Scalar = string | number | boolean;
export type Attributes = Readonly<Record<string, Scalar | readonly Scalar[]>>;

const KINDS = ["unspecified", "internal", "server", "client", "producer", "consumer"] as const;
const STATUS_ERROR = 2;

/** A finished span. Ids are in lower-case hex, as in a `traceparent`. */
export interface Span {
  readonly traceId: string;
  readonly spanId: string;
  readonly parentSpanId: string | undefined;
  readonly name: string;
  readonly kind: (typeof KINDS)[number];
  /** The resource's `service.name`. */
  readonly service: string;
  readonly startMs: number;
  readonly durationMs: number;
  /** The status message, which may be empty, of a span that failed. */
  readonly error: string | undefined;
  readonly attributes: Attributes;
  readonly resource: Attributes;
  readonly events: readonly { readonly name: string; readonly attributes: Attributes }[];
  readonly links: readonly { readonly traceId: string; readonly spanId: string }[];
}

const list = <Item extends z.ZodType>(item: Item) => z.array(item).default([]);
const hex = (digits: number) =>
  z
    .string()
    .toLowerCase()
    .regex(new RegExp(`^[0-9a-f]{${digits}}$`), `expected ${digits} hex digits`);
// JSON carries 64-bit integers, and doubles that are not finite, as strings.
const number = z.union([z.number(), z.nan(), z.literal([Infinity, -Infinity]), z.string()]);
const nanoseconds = z.coerce
  .bigint()
  .min(0n)
  .max(2n ** 64n)
  .default(0n);

const scalar = z.object({
  stringValue: z.string().optional(),
  boolValue: z.boolean().optional(),
  intValue: number.transform(Number).optional(),
  doubleValue: number.transform(Number).optional(),
});
const value = scalar.extend({ arrayValue: z.object({ values: list(scalar) }).optional() });

/** Maps and bytes, which span attributes rarely hold, read as "". */
function scalarOf(from: z.infer<typeof scalar>): Scalar {
  return from.stringValue ?? from.boolValue ?? from.intValue ?? from.doubleValue ?? "";
}

const attributes = list(
  z.object({ key: z.string().default(""), value: value.default({}) }),
).transform((pairs): Attributes =>
  Object.fromEntries(
    pairs.map((pair) => [
      pair.key,
      pair.value.arrayValue?.values.map(scalarOf) ?? scalarOf(pair.value),
    ]),
  ),
);

const spanSchema = z.object({
  traceId: hex(32),
  spanId: hex(16),
  parentSpanId: z.literal("").or(hex(16)).nullish(),
  name: z.string().default(""),
  kind: z.number().default(0),
  startTimeUnixNano: nanoseconds,
  endTimeUnixNano: nanoseconds,
  attributes,
  events: list(z.object({ name: z.string().default(""), attributes })),
  links: list(z.object({ traceId: z.string().default(""), spanId: z.string().default("") })),
  status: z.object({ code: z.number().optional(), message: z.string().default("") }).optional(),
});

const requestSchema = z.object({
  resourceSpans: list(
    z.object({
      resource: z.object({ attributes }).optional(),
      scopeSpans: list(z.object({ spans: list(spanSchema) })),
    }),
  ),
});

/** Reads the JSON form of an ExportTraceServiceRequest. Throws if it is not one. */
export function parseSpans(request: unknown): Span[] {
  const parsed = requestSchema.safeParse(request);
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    throw new Error(`${issue?.path.join(".") || "body"}: ${issue?.message}`);
  }
  return parsed.data.resourceSpans.flatMap(({ resource, scopeSpans }) =>
    scopeSpans.flatMap(({ spans }) =>
      spans.map((span) => toSpan(span, resource?.attributes ?? {})),
    ),
  );
}

function toSpan(span: z.infer<typeof spanSchema>, resource: Attributes): Span {
  return {
    traceId: span.traceId,
    spanId: span.spanId,
    parentSpanId: span.parentSpanId || undefined,
    name: span.name,
    kind: KINDS[span.kind] ?? "unspecified",
    service: String(resource["service.name"] ?? "unknown"),
    startMs: Number(span.startTimeUnixNano / 1000n) / 1000,
    durationMs: Number(span.endTimeUnixNano - span.startTimeUnixNano) / 1e6,
    error: span.status?.code === STATUS_ERROR ? span.status.message : undefined,
    attributes: span.attributes,
    resource,
    events: span.events,
    links: span.links,
  };
}
