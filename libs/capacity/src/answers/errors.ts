import { ResourceError } from "@paddock/resources";
import { ApiError, invalidField } from "@paddock/runtime/errors";
import { CapacityError } from "../errors.ts";

/** Runs the model, and turns its refusals into the API's errors. */
export function withApiErrors<Result>(run: () => Result): Result {
  try {
    return run();
  } catch (error) {
    if (error instanceof ResourceError) throw invalidField(error.field, error.problem);
    throw error instanceof CapacityError ? apiErrorOf(error) : error;
  }
}

function apiErrorOf({ reason, message, field, problem }: CapacityError): ApiError {
  switch (reason) {
    case "INVALID_POOL":
    case "INVALID_SIZE":
      return invalidField(field || "request", problem);
    case "INVALID_OBJECT":
      return new ApiError("INVALID_ARGUMENT", "INVALID_OBJECT", message);
    case "POOL_NOT_FOUND":
      return new ApiError("NOT_FOUND", "POOL_NOT_FOUND", message);
    case "NODE_NOT_FOUND":
      return new ApiError("NOT_FOUND", "NODE_NOT_FOUND", message);
    case "VERSION_CONFLICT":
      return new ApiError("ABORTED", "ETAG_MISMATCH", message);
    case "SIZE_OUTSIDE_RULES":
      return new ApiError("FAILED_PRECONDITION", "SIZE_OUTSIDE_RULES", message);
    case "NODE_EXCLUDED":
      return new ApiError("FAILED_PRECONDITION", "NODE_EXCLUDED", message);
  }
}
