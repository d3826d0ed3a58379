import { join } from "node:path";
import { SETTINGS_FILE } from "../config/places.ts";
import { isSandboxed } from "../config/settings.ts";
import { attempt } from "../core/errors.ts";
import { lacksContainer } from "../project/untrusted.ts";
import { probeSandbox, whyNoSandbox } from "../sandbox/probe.ts";
import { findProgram } from "../system/exec.ts";
import { builderOf } from "../system/walls.ts";
import type { DoctorContext } from "./context.ts";
import { edit, type Finding, finding, ok } from "./note.ts";

const BUILDERS = { bubblewrap: "bubblewrap", seatbelt: "Seatbelt", container: "sandbox_command" };

/** A sandbox that cannot start is a finding only where it is on. */
export async function examineSandbox({ root, project }: DoctorContext): Promise<Finding[]> {
  if (project instanceof Error || lacksContainer(project)) return [];
  const { settings } = project;
  const builder = builderOf(settings.sandbox_command);
  if (!isSandboxed(settings)) {
    const why = await whyNoSandbox(settings);
    return [
      why
        ? ok("sandbox_unavailable", `Off, and not available. ${why}`)
        : ok("sandbox_available", `Off, and available with ${BUILDERS[builder]}: permissions = "auto" turns it on`),
    ];
  }
  const fault = await attempt(() => probeSandbox(settings));
  if (!fault) return [ok("sandbox", `On, and it starts with ${BUILDERS[builder]}`)];
  const lacksPrograms = builder === "bubblewrap" && ["bwrap", "socat"].some((name) => !findProgram(name, "/"));
  const fix = lacksPrograms ? "sudo apt install bubblewrap socat" : edit(join(root, SETTINGS_FILE));
  return [finding("sandbox_unusable", fault.message, fix)];
}
