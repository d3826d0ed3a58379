const PROVIDERS: [RegExp, string][] = [
  [/^claude/i, "anthropic"],
  [/^(gpt|o[134])/i, "openai"],
  [/^gemini/i, "google"],
  [/^llama/i, "meta"],
  [/^mistral/i, "mistral"],
  [/^deepseek/i, "deepseek"],
  [/^qwen/i, "qwen"],
];

/** OpenCode wants `provider/model`. A bare id gains its family's provider, and loses a suffix such as `[1m]`. */
export function normalModel(id: string): string {
  if (id.includes("/")) return id.trim();
  const bare = id.trim().replace(/\[[^\]]*\]$/, "");
  const provider = PROVIDERS.find(([family]) => family.test(bare))?.[1];
  return provider ? `${provider}/${bare}` : bare;
}

export function splitModel(id: string): { providerID: string; modelID: string } {
  const [providerID = "", ...rest] = id.split("/");
  return { providerID, modelID: rest.join("/") };
}
