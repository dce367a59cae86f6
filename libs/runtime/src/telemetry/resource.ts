import { randomUUID } from "node:crypto";
import { defaultResource, type Resource, resourceFromAttributes } from "@opentelemetry/resources";
import { ATTRIBUTE } from "./conventions.ts";
import type { OtelVariables } from "./variables.ts";

// Replicas' metrics would overwrite each other without one.
const INSTANCE_ID = randomUUID();

/** `name` makes the `service.name` from the one that the variables give, if they give one. */
export function resourceFor(
  variables: OtelVariables,
  name: (given: string | undefined) => string,
): Resource {
  const attributes = variables.pairs("OTEL_RESOURCE_ATTRIBUTES");
  const given = variables.text("OTEL_SERVICE_NAME") ?? attributes[ATTRIBUTE.serviceName];
  return defaultResource().merge(
    resourceFromAttributes({
      [ATTRIBUTE.serviceInstanceId]: INSTANCE_ID,
      ...attributes,
      [ATTRIBUTE.serviceName]: name(given),
    }),
  );
}
