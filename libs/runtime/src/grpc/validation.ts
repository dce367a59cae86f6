import type { CompatServiceDefinition, NormalizedServiceDefinition } from "nice-grpc";
import type { ZodType } from "zod";

/** A schema for each method. It only checks: the handler gets the request as it was decoded. */
export type RequestSchemas<Definition extends CompatServiceDefinition> = {
  readonly [Method in keyof NormalizedServiceDefinition<Definition>]: ZodType;
};
