import { type OpenAuthority, serviceOf } from "@paddock/runtime";
import { isRoleName, roleAllows } from "./rules.ts";

/** For `startServices`. The token file is asked first, and Kubernetes about whatever it does not grant. */
export const openAuthority: OpenAuthority = async (context) => {
  const { authTokenFile, authKubernetes } = context.settings;
  // Each is loaded only if it is used.
  const file = authTokenFile
    ? await (await import("./token-file/follow.ts")).followTokenFile(authTokenFile, context)
    : undefined;
  const cluster = authKubernetes
    ? await (await import("./kubernetes/reviewer.ts")).Reviewer.open(context)
    : undefined;

  return {
    get failing() {
      return file?.failing ?? false;
    },

    identify: async (token) => file?.users.identify(token) ?? cluster?.identify(token),

    async allows(caller, permission) {
      const service = serviceOf(caller);
      if (service === undefined) {
        return (
          file?.users.allows(caller, permission) || (cluster?.allows(caller, permission) ?? false)
        );
      }
      const role = `${service}-service`;
      return isRoleName(role) && roleAllows(role, permission);
    },
  };
};
