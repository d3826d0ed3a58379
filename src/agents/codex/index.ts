import type { Adapter } from "../../api/adapter.ts";
import { asLiteral, describeDialog, hasDraft } from "./screen.ts";

export const adapter: Adapter = {
  title: "Codex",
  package: "@openai/codex",
  oldestVersion: "0.177.3",
  loginFix: "Run codex login, or check the key, the credit and the model that Codex is set to use.",
  normalModel: (id) => id.replace(/^openai\//, ""),
  typing: { by: "paste", asLiteral, hasDraft },
  describeDialog,
  drive: async (bridge) => (await import("./drive.ts")).drive(bridge),
};
