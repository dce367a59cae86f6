// The parsers name their keys and choices when they meet an unknown one, so they can be asked.
import { readFileSync } from "node:fs";
import { parseConfig as parseLeasing } from "@paddock/leasing/config";
import { parseConfig as parseMaintenance } from "@paddock/maintenance/config";
import { sharedFile } from "@paddock/testing";
import { Ajv } from "ajv";
import { load } from "js-yaml";
import { describe, expect, test } from "vitest";
import type { Schema } from "../json-schema.ts";
import { leasingSchema } from "./leasing.ts";
import { maintenanceSchema } from "./maintenance.ts";

const UNKNOWN = "zzzzzzzzzzzz";

interface Place {
  readonly path: string;
  readonly schema: Schema;
  /** The least document that has the value at this place. */
  readonly around: (value: unknown) => unknown;
}

function* placesIn(schema: Schema, path = "", around = (value) => value): Generator<Place> {
  yield { path, schema, around };
  for (const shape of schema.anyOf ?? []) yield* placesIn(shape, path, around);
  if (schema.items) yield* placesIn(schema.items, `${path}[]`, (value) => around([value]));
  const own = schema.additionalProperties;
  const keys = { ...schema.properties, ...(typeof own === "object" && { default: own }) };
  for (const [key, shape] of Object.entries(keys)) {
    yield* placesIn(shape, `${path}.${key}`, (value) => around({ [key]: value }));
  }
  for (const branch of schema.allOf ?? []) {
    const type = branch.if.properties.type.const;
    const { config } = branch.then.properties;
    yield* placesIn(config, `${path}(${type})`, (value) => around({ type, config: value }));
  }
}

const cases = [
  {
    service: "leasing",
    schema: leasingSchema,
    parse: parseLeasing,
    real: ["istio-test-infra", "kubernetes-test-infra", "openshift-release"],
    wrong: { resources: [{ type: "rig", names: ["a"], paddock: { ttl: "1d" } }] },
  },
  {
    service: "maintenance",
    schema: maintenanceSchema,
    parse: parseMaintenance,
    real: ["flatcar-approval", "six-profiles", "chart-e2e-env"],
    wrong: {
      intervals: { requeue: "1m" },
      instances: { check: [{ name: "a", type: "wait", config: { key: "b" } }] },
    },
  },
];

describe.each(cases)("the $service config's schema", ({ service, schema, parse, real, wrong }) => {
  const places = [...placesIn(schema)];
  const validate = new Ajv({ strict: false }).compile(schema);

  function problemsWith({ around }: Place, value: unknown) {
    const { errors, warnings } = parse(Buffer.from(JSON.stringify(around(value))), "config.json");
    return [...errors, ...warnings];
  }

  function namedBy(place: Place, value: unknown) {
    const lists = problemsWith(place, value).flatMap(({ key, message }) =>
      `${key} ${message}`.includes(UNKNOWN)
        ? (/(?:keys|choices) are (.*)$/.exec(message)?.[1] ?? [])
        : [],
    );
    return lists[0]?.split(", ").toSorted();
  }

  test("has exactly the parser's keys in every map", () => {
    const maps = places.filter((place) => place.schema.additionalProperties === false);
    expect(maps.length).toBeGreaterThan(10);
    for (const place of maps) {
      const keys = Object.keys(place.schema.properties).toSorted();
      expect({ [place.path]: keys }).toEqual({ [place.path]: namedBy(place, { [UNKNOWN]: 1 }) });
    }
  });

  test("offers only the parser's choices, and requires only what the parser does", () => {
    for (const place of places) {
      const { path, schema: shape } = place;
      const choices = shape.enum && namedBy(place, UNKNOWN);
      expect({ [path]: shape.enum?.toSorted() }).toEqual({ [path]: choices });
      const missed = problemsWith(place, {}).map(({ key }) => key.split(".").at(-1));
      expect({ [path]: missed }).toEqual({
        [path]: expect.arrayContaining([...(shape.required ?? [])]),
      });
    }
  });

  test("accepts the manual's example, and refuses a mistake", () => {
    const manual = readFileSync(`docs/${service}-config.md`, "utf8");
    validate(load(/```yaml\n([^]*?)```/.exec(manual)[1]));
    expect(validate.errors).toBeNull();
    expect(validate(wrong)).toBe(false);
  });

  test.for(real)("accepts the real config %s", (name, { skip }) => {
    const path = sharedFile(`${service}/data/${name}.yaml`) ?? skip();
    validate(load(readFileSync(path, "utf8")));
    expect(validate.errors).toBeNull();
  });
});
