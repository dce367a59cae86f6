// The server also speaks gRPC health and google.rpc's error details. Their packages ship code but
// no descriptors, and without those a generic client can neither call the one nor print the other.
import { create } from "@bufbuild/protobuf";
import {
  FieldDescriptorProto_Label as Label,
  FieldDescriptorProto_Type as Type,
  FileDescriptorProtoSchema,
} from "@bufbuild/protobuf/wkt";

function field(number: number, name: string, type = Type.STRING, typeName?: string) {
  const jsonName = name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
  return { number, name, jsonName, type, typeName, label: Label.OPTIONAL };
}

function repeated(number: number, name: string, typeName: string) {
  return { ...field(number, name, Type.MESSAGE, typeName), label: Label.REPEATED };
}

const healthCall = {
  inputType: ".grpc.health.v1.HealthCheckRequest",
  outputType: ".grpc.health.v1.HealthCheckResponse",
};
const statuses = ["UNKNOWN", "SERVING", "NOT_SERVING", "SERVICE_UNKNOWN"];

const health = create(FileDescriptorProtoSchema, {
  name: "grpc/health/v1/health.proto",
  package: "grpc.health.v1",
  syntax: "proto3",
  messageType: [
    { name: "HealthCheckRequest", field: [field(1, "service")] },
    {
      name: "HealthCheckResponse",
      field: [field(1, "status", Type.ENUM, `${healthCall.outputType}.ServingStatus`)],
      enumType: [
        { name: "ServingStatus", value: statuses.map((name, number) => ({ name, number })) },
      ],
    },
  ],
  service: [
    {
      name: "Health",
      method: [
        { name: "Check", ...healthCall },
        { name: "Watch", ...healthCall, serverStreaming: true },
      ],
    },
  ],
});

const errorDetails = create(FileDescriptorProtoSchema, {
  name: "google/rpc/error_details.proto",
  package: "google.rpc",
  dependency: ["google/protobuf/duration.proto"],
  syntax: "proto3",
  messageType: [
    {
      name: "ErrorInfo",
      field: [
        field(1, "reason"),
        field(2, "domain"),
        repeated(3, "metadata", ".google.rpc.ErrorInfo.MetadataEntry"),
      ],
      nestedType: [
        {
          name: "MetadataEntry",
          field: [field(1, "key"), field(2, "value")],
          options: { mapEntry: true },
        },
      ],
    },
    {
      name: "RetryInfo",
      field: [field(1, "retry_delay", Type.MESSAGE, ".google.protobuf.Duration")],
    },
    {
      name: "BadRequest",
      field: [repeated(1, "field_violations", ".google.rpc.BadRequest.FieldViolation")],
      nestedType: [{ name: "FieldViolation", field: [field(1, "field"), field(2, "description")] }],
    },
  ],
});

export const standardDescriptors = [health, errorDetails];
