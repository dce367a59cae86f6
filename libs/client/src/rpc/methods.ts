import type { CallOptions } from "../options.ts";

/** A request with any field left out, at any depth. */
export type DeepPartial<T> = T extends Date | Uint8Array | string | number | boolean | undefined
  ? T
  : T extends readonly (infer Item)[]
    ? readonly DeepPartial<Item>[]
    : { [Key in keyof T]?: DeepPartial<T[Key]> };

interface MessageType<Message> {
  create(partial?: object): Message;
}

/** The part of a generated service definition that the client reads. */
export interface Definition {
  readonly fullName: string;
  readonly methods: Record<string, MethodDefinition>;
}

export interface MethodDefinition {
  readonly name: string;
  readonly requestType: MessageType<object>;
  readonly responseType: MessageType<object>;
  readonly responseStream: boolean;
}

export type RequestOf<Method extends MethodDefinition> = DeepPartial<
  ReturnType<Method["requestType"]["create"]>
>;

export type ResponseOf<Method extends MethodDefinition> = ReturnType<
  Method["responseType"]["create"]
>;

/** One function for each of a service's RPCs. */
export type Methods<Service extends Definition> = {
  readonly [Key in keyof Service["methods"]]: (
    request?: RequestOf<Service["methods"][Key]>,
    options?: CallOptions,
  ) => Service["methods"][Key]["responseStream"] extends true
    ? AsyncIterable<ResponseOf<Service["methods"][Key]>>
    : Promise<ResponseOf<Service["methods"][Key]>>;
};
