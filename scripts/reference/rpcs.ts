// A page for each proto package: its RPCs, messages and enums.
import {
  type DescField,
  type DescMethod,
  type DescService,
  getOption,
  ScalarType,
} from "@bufbuild/protobuf";
import { anchor, code, page, prose, table } from "./markdown.ts";
import { commentOf, isOurs, packageOf, registry, services, type Type, typesOf } from "./protos.ts";

const PERMISSION = "paddock.common.v1.permission";

export function rpcPages(): [path: string, text: string][] {
  const names = [...services.map(packageOf), "common"];
  return names.map((name) => {
    const service = services.find((each) => packageOf(each) === name);
    const blocks = [
      ...(service ? describeService(service) : []),
      "## Messages and enums",
      ...typesOf(name).flatMap(describeType),
    ];
    return [pageOf(name), page(`paddock.${name}.v1`, ...blocks)];
  });
}

const pageOf = (name: string): string => `api-${name}.md`;

function describeService(service: DescService): string[] {
  const from = packageOf(service);
  const rows = service.methods.map((rpc) => [
    code(rpc.name),
    prose(commentOf(rpc)),
    [
      link(rpc.input, from, "request"),
      link(rpc.output, from, rpc.methodKind === "unary" ? "response" : "stream"),
    ].join(", "),
    code(permissionOf(rpc)),
  ]);
  return [
    `## ${service.name}`,
    prose(commentOf(service)),
    `[Permissions](../access.md) are in the API group \`${from}.paddock.dev\`.`,
    table(["RPC", "Does", "Messages", "Permission"], rows),
  ];
}

function permissionOf(rpc: DescMethod): string {
  const option = registry.getExtension(PERMISSION);
  if (!option) throw new Error(`the descriptors lack ${PERMISSION}`);
  const { resource, verb } = getOption(rpc, option) as { resource: string; verb: string };
  return `${resource}:${verb}`;
}

function describeType(type: Type): string[] {
  const members =
    type.kind === "enum"
      ? table(
          ["Value", "Meaning"],
          type.values.map((value) => [code(value.name), prose(commentOf(value))]),
        )
      : table(
          ["Field", "Type", "Meaning"],
          type.fields.map((field) => [code(field.name), typeOf(field), prose(commentOf(field))]),
        );
  return [`### ${shortName(type)}`, prose(commentOf(type)), members || "It has no fields."];
}

function typeOf(field: DescField): string {
  const named = field.message ?? field.enum;
  const value = named ? link(named, packageOf(field.parent)) : scalarName(field.scalar);
  if (field.fieldKind === "map") return `map of ${scalarName(field.mapKey)} to ${value}`;
  if (field.fieldKind === "list") return `list of ${value}`;
  if (field.oneof) return `${value}, one of ${code(field.oneof.name)}`;
  return field.proto.proto3Optional ? `optional ${value}` : value;
}

function scalarName(scalar: ScalarType | undefined): string {
  return scalar === undefined ? "" : ScalarType[scalar].toLowerCase();
}

function link(type: Type, from: string, text = shortName(type)): string {
  if (!isOurs(type)) return type.name;
  const target = packageOf(type) === from ? "" : pageOf(packageOf(type));
  return `[${text}](${target}${anchor(shortName(type))})`;
}

function shortName({ typeName }: Type): string {
  return typeName.split(".").slice(3).join(".");
}
