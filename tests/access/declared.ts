import { fromBinary } from "@bufbuild/protobuf";
import { BinaryReader } from "@bufbuild/protobuf/wire";
import { type FileDescriptorProto, FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { type RoleName, ROLES } from "@paddock/access/roles";
import { Permission } from "@paddock/api/common";
import { type CallOptions, type Channel, createClient } from "nice-grpc";
import { ServerReflectionService } from "nice-grpc-server-reflection";

export const ROLE_NAMES = Object.keys(ROLES) as RoleName[];

/** As in `leasing.paddock.dev leases renew`. */
export type Power = string;

export interface Rpc {
  readonly path: string;
  readonly streams: boolean;
  readonly needs: Power;
}

const PERMISSION_OPTION = 51_200;
const [FILE_WITH_SYMBOL, LIST_SERVICES] = [4, 7];

export function powersOf(role: RoleName): Power[] {
  return ROLES[role].rules.flatMap(({ apiGroups, resources, verbs }) =>
    apiGroups.flatMap((group) =>
      resources.flatMap((resource) => verbs.map((verb) => `${group} ${resource} ${verb}`)),
    ),
  );
}

export function rpcsIn(file: FileDescriptorProto): Rpc[] {
  const [, service] = file.package.split(".");
  return file.service.flatMap(({ name, method }) =>
    method.map((rpc) => {
      const option = rpc.options?.$unknown?.find(({ no }) => no === PERMISSION_OPTION);
      const { resource, verb } = option
        ? Permission.decode(new BinaryReader(option.data).bytes())
        : { resource: "", verb: "" };
      return {
        path: `/${file.package}.${name}/${rpc.name}`,
        streams: rpc.serverStreaming,
        needs: `${service}.paddock.dev ${resource} ${verb}`,
      };
    }),
  );
}

/** Every RPC that a server says it has, but for health. */
export async function reflect(channel: Channel, options: CallOptions): Promise<Rpc[]> {
  const client = createClient(ServerReflectionService, channel);
  async function ask(field: number, text: string) {
    const bytes = Buffer.from([(field << 3) | 2, text.length, ...Buffer.from(text)]);
    async function* one() {
      yield ServerReflectionService.serverReflectionInfo.requestDeserialize(bytes);
    }
    for await (const response of client.serverReflectionInfo(one(), options)) return response;
    throw new Error("reflection gave no answer");
  }

  const rpcs: Rpc[] = [];
  const listed = (await ask(LIST_SERVICES, "*")).getListServicesResponse()?.toObject();
  for (const { name } of listed?.serviceList ?? []) {
    if (name === "grpc.health.v1.Health") continue;
    const found = (await ask(FILE_WITH_SYMBOL, name)).getFileDescriptorResponse();
    const [bytes = new Uint8Array()] = found?.getFileDescriptorProtoList_asU8() ?? [];
    rpcs.push(...rpcsIn(fromBinary(FileDescriptorProtoSchema, bytes)));
  }
  return rpcs;
}
