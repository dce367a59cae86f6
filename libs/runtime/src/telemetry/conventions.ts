/** Attribute names from OpenTelemetry's semantic conventions 1.45. */
export const ATTRIBUTE = {
  errorType: "error.type",
  httpMethod: "http.request.method",
  httpRoute: "http.route",
  httpStatus: "http.response.status_code",
  messagingConsumerGroup: "messaging.consumer.group.name",
  messagingDestination: "messaging.destination.name",
  messagingMessageId: "messaging.message.id",
  messagingOperationName: "messaging.operation.name",
  messagingOperationType: "messaging.operation.type",
  messagingSystem: "messaging.system",
  rpcMethod: "rpc.method",
  rpcStatus: "rpc.response.status_code",
  rpcSystem: "rpc.system.name",
  serviceInstanceId: "service.instance.id",
  serviceName: "service.name",
  urlScheme: "url.scheme",
} as const;

/** Metric names from the same version. */
export const METRIC = {
  rpcServerCallDuration: "rpc.server.call.duration",
} as const;
