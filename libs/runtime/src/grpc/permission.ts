import { BinaryReader } from "@bufbuild/protobuf/wire";
import { Permission } from "@paddock/api/common";
import type { TsProtoServiceDefinition } from "nice-grpc";

/** The wire tag of the method option `paddock.common.v1.permission`: field 51200, a message. */
const PERMISSION_TAG = (51_200 << 3) | 2;

/** Undefined unless the RPC declares both a resource and a verb. */
export function declaredPermission({
  options,
}: TsProtoServiceDefinition["methods"][string]): Permission | undefined {
  const { _unknownFields: custom = {} } = options;
  const [field] = (custom as Record<number, Uint8Array[] | undefined>)[PERMISSION_TAG] ?? [];
  const permission = field && Permission.decode(new BinaryReader(field).bytes());
  return permission?.resource && permission.verb ? permission : undefined;
}
