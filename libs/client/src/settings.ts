// Loaded for every command line, so none of these imports anything heavy.
export {
  ADDRESS_VARIABLES,
  addressesOf,
  hostOf,
  SERVICE_NAMES,
  type ServiceName,
  serverVariable,
} from "./addresses.ts";
export {
  CREDENTIAL_VARIABLES,
  type CredentialSettings,
  credentialSettings,
  credentialsOf,
  readCredentials,
} from "./credentials/settings.ts";
