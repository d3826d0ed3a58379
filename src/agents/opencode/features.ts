import type { Feature } from "../../ports/adapter.ts";

export const FEATURES = {
  // A request of 1.15.13 has no `metadata.command`, and one of 1.17.0 has. No release between was tried.
  commandInRequest: { name: "the shell line in each permission request, for the shell guard", since: "1.17.0" },
} satisfies Record<string, Feature>;
