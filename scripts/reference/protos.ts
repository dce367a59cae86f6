// The API, read from the descriptors that reflection serves.
import {
  createFileRegistry,
  type DescEnum,
  type DescEnumValue,
  type DescField,
  type DescMessage,
  type DescMethod,
  type DescService,
  fromBinary,
} from "@bufbuild/protobuf";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { descriptorSetBase64 } from "@paddock/api/descriptors";

export type Type = DescMessage | DescEnum;
type Commented = Type | DescField | DescEnumValue | DescService | DescMethod;

export const registry = createFileRegistry(
  fromBinary(FileDescriptorSetSchema, Buffer.from(descriptorSetBase64, "base64")),
);

export const isOurs = ({ typeName }: Type | DescService): boolean =>
  typeName.startsWith("paddock.");

/** `leasing` for whatever is in `paddock.leasing.v1`. */
export const packageOf = ({ typeName }: Type | DescService): string => typeName.split(".")[1] ?? "";

export const services: readonly DescService[] = [...registry.files]
  .flatMap((file) => file.services)
  .filter(isOurs);

export function typesOf(name: string): Type[] {
  return [...registry].flatMap((type) =>
    (type.kind === "message" || type.kind === "enum") && isOurs(type) && packageOf(type) === name
      ? [type]
      : [],
  );
}

export function commentOf(subject: Commented): string {
  const { file } = "file" in subject ? subject : subject.parent;
  const wanted = pathOf(subject).join();
  const place = file.proto.sourceCodeInfo?.location.find(({ path }) => path.join() === wanted);
  return (place?.leadingComments ?? "").replace(/^ /gm, "").trimEnd();
}

/** Pairs of a field's number in descriptor.proto and an index. */
function pathOf(subject: Commented): number[] {
  const inParent = (field: number, parent: Commented, siblings: readonly unknown[]): number[] => [
    ...pathOf(parent),
    field,
    siblings.indexOf(subject.proto),
  ];
  switch (subject.kind) {
    case "service":
      return [6, subject.file.proto.service.indexOf(subject.proto)];
    case "rpc":
      return inParent(2, subject.parent, subject.parent.proto.method);
    case "field":
      return inParent(2, subject.parent, subject.parent.proto.field);
    case "enum_value":
      return inParent(2, subject.parent, subject.parent.proto.value);
    case "message":
      return subject.parent
        ? inParent(3, subject.parent, subject.parent.proto.nestedType)
        : [4, subject.file.proto.messageType.indexOf(subject.proto)];
    case "enum":
      return subject.parent
        ? inParent(4, subject.parent, subject.parent.proto.enumType)
        : [5, subject.file.proto.enumType.indexOf(subject.proto)];
  }
}
