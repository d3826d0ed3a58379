import type { Detector, Evidence, Findings } from "./detector.ts";

// These tools fetch what they need by themselves, so none of them has a set-up.

export const go: Detector = (evidence) => {
  const file = evidence.first("go.mod");
  if (!file) return null;
  const vet = { kind: "lint", command: "go vet ./...", file } as const;
  return { checks: [vet, { kind: "test", command: "go test ./...", file }], setup: [] };
};

export const cargo: Detector = (evidence) => {
  const file = evidence.first("Cargo.toml");
  if (!file) return null;
  return tests(/^\s*\[workspace[\].]/m.test(evidence.text(file) ?? "") ? "cargo test --workspace" : "cargo test", file);
};

export const maven: Detector = (evidence) => {
  const file = evidence.first("pom.xml");
  return file ? tests(`${wrapper(evidence, "mvnw") ?? "mvn"} --batch-mode test`, file) : null;
};

export const gradle: Detector = (evidence) => {
  const file = evidence.first("build.gradle.kts", "build.gradle", "settings.gradle.kts", "settings.gradle");
  // whilly ends what a check leaves running, and another task's check might be using that daemon.
  return file ? tests(`${wrapper(evidence, "gradlew") ?? "gradle"} --no-daemon test`, file) : null;
};

const tests = (command: string, file: string): Findings => ({ checks: [{ kind: "test", command, file }], setup: [] });

/** A wrapper that was committed from Windows has lost its executable bit. */
function wrapper(evidence: Evidence, name: string): string | null {
  if (!evidence.first(name)) return null;
  return evidence.isExecutable(name) ? `./${name}` : `sh ${name}`;
}
